#pragma once

// The library that `rib watch` preloads. It may run inside any function, even malloc or a signal handler, and
// in any thread. So it allocates nothing, waits for no lock, and makes its system calls itself.

#include <sys/syscall.h>

#include <cstdint>

#include "watch/arena.hpp"

namespace rib::watch {

/// A call at its entry, as the hook has saved it. What lies above it is the caller's.
struct Frame {
  std::array<std::uint64_t, 12> registers;
  std::uint64_t* start;  ///< where the tick goes at which the call begins
  const void* thunk;     ///< null unless the call is timed
  std::array<std::uint64_t, 3> scratch_registers;
  std::uint64_t target;  ///< at first the function's number, and then where to go on
  std::uint64_t return_address;
};

/// One function in this process.
struct Site {
  std::uint8_t* entry = nullptr;  ///< null if it is not loaded
  std::uint8_t* stub = nullptr;
  const void* moved = nullptr;  ///< runs the function without the hook
  const void* file = nullptr;   ///< the loader's record
  std::atomic<bool> is_hooked = false;
};

/// The kernel wipes it in a child.
struct OwnProcess {
  std::atomic<int> id;
  std::atomic<int> copy;  ///< that has not been collected
  std::atomic<bool> has_forked;
  std::atomic<bool> writes_code;
};

struct Agent {
  Arena* arena = nullptr;
  OwnProcess* own = nullptr;
  std::array<char, 128> variable = {};  ///< NAME=VALUE, kept because programs clear their environment
  std::array<Site, most_functions> sites = {};
};
extern constinit Agent agent;

/// The calls that are left before each function's hook looks at one.
extern constinit thread_local std::array<std::int32_t, most_functions> countdowns;

/// Returns the result, or the negative errno.
template <class A = long, class B = long, class C = long, class D = long, class E = long, class F = long>
[[gnu::always_inline]] inline long kernel(long number, A a = 0, B b = 0, C c = 0, D d = 0, E e = 0, F f = 0) {
  const auto word = []<class T>(T value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return reinterpret_cast<long>(value);
    } else {
      return static_cast<long>(value);
    }
  };
  const std::array<long, 6> words = {word(a), word(b), word(c), word(d), word(e), word(f)};
  asm volatile("mov %4, %%r10\n\tmov %5, %%r8\n\tmov %6, %%r9\n\tsyscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "g"(words[3]), "g"(words[4]), "g"(words[5])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

// In calls.cpp.

/// Whether rib has answered, or has gone.
bool is_over();
/// Writes five bytes of code in one step. Returns 0, or an errno.
int write_code(std::uint8_t* address, const std::array<std::uint8_t, 5>& bytes);
/// Waits for this process's copy, which would otherwise be left to a stranger, or send a signal.
void collect_copy();
/// Adds the calling thread's last calls to the counts.
void count_last_calls();

/// Hooks the functions of the files that are loaded now, and of those that follow.
void hook_files();

/// Runs in the copy. `vectors` is what XSAVE wrote, and `cpu` is where the call was made.
[[noreturn]] void replay(const Frame& frame, const void* vectors, unsigned cpu);

}  // namespace rib::watch

// In x86_64.cpp.
extern "C" {
/// Where a stub jumps, with the function's number above the return address.
void rib_watch_enter();
/// Each times one call, and then returns to the address that has its number in `rib_watch_returns`.
extern const std::uint8_t rib_watch_thunks[];
/// Makes the call again, and writes the ticks at its start and its end to `rib_watch_ticks`.
void rib_watch_repeat(const rib::watch::Frame* frame, const void* vectors);
void rib_watch_return_from_signal();
[[noreturn]] void rib_watch_run_on(void* stack_top, void (*function)());
}
