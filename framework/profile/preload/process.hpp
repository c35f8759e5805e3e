#pragma once

// This process's link to the arena and to the functions that it would have called.
//
// Any of this library may run inside malloc, a signal handler or the child of vfork. So it allocates nothing,
// waits for no lock, and makes system calls with `syscall`, which is neither replaced nor cancelled.

#include <cerrno>
#include <string_view>

#include "profile/arena.hpp"
#include "profile/preload/follow.hpp"

namespace rib::profile {

struct Process {
  static constexpr std::uint32_t unnumbered = 0;

  Arena* arena = nullptr;
  /// In a page that the kernel wipes in a child, which even a raw fork cannot avoid.
  const std::uint32_t* number = &unnumbered;
  bool attach_tried = false;
  bool skips_locks = false;
  bool skips_calls = false;
  bool lock_counters = false;
  std::uint32_t counters = 0;
  double ns_per_tick = 0;
  Costs costs = {};
  Ticks uninterrupted_ticks = 0;  ///< too short for an interrupt or a context switch to fit in
  std::array<void*, functions.size()> originals = {};
  std::array<char, 128> variable = {};  ///< NAME=VALUE, kept because programs clear their environment
  std::array<char, 4096> executable = {};
};
extern constinit Process process;

/// Maps the arena, if there is one. Other libraries' constructors may call us before ours has run.
void attach();
/// For a process that has just been forked or has started a program.
std::uint32_t new_process_number(Arena& arena);
void* find_original(Function function);

/// Calls the next definition of a function, which is the C library's unless another is preloaded.
template <class Result = int, class... Arguments>
[[gnu::always_inline]] inline Result original(Function function, Arguments... arguments) {
  void* address = process.originals[static_cast<std::size_t>(function)];
  if (address == nullptr) [[unlikely]]
    address = find_original(function);
  return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
}

/// Private memory that is filled on demand; null if there is none.
void* map_private(std::size_t bytes);
/// Takes the page faults now, so that no measurement does.
void prefault(const void* start, std::size_t bytes);

}  // namespace rib::profile
