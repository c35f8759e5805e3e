#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/trace/loaded_files.hpp"

namespace rib::trace {

/// Why a subject cannot be sampled.
enum class Hindrance : std::uint8_t {
  none,
  uses_signal,  ///< it handles or blocks the timer's
  no_timer,     ///< the system gave none
  ends_waits,   ///< the signal cuts a system call short, which would change what the rest of the call does
  own_time,     ///< the time that it reports is not that of its timed segments
};

/// The timer's signal has found a call running.
struct Hit {
  double weight = 1;     ///< the nanoseconds of a mean call that it stands for
  std::uint64_t at = 0;  ///< in ticks
  std::uint32_t first_frame = 0;
  std::uint32_t frames = 0;
  std::uint32_t arm = 0;
  std::uint32_t phase = 0;
  bool was_in_kernel = false;
};

/// The hits of one run, in their order.
struct Stacks {
  explicit Stacks(std::pmr::memory_resource* memory = std::pmr::get_default_resource())
      : hits(memory), addresses(memory) {}

  /// An address in the instruction that was running, and then one in each call that led to it, out to the
  /// function that started the meter.
  [[nodiscard]] std::span<const std::uint64_t> frames_of(const Hit& hit) const {
    return std::span(addresses).subspan(hit.first_frame, hit.frames);
  }

  Hindrance hindrance = Hindrance::none;
  std::uint64_t calls = 0;  ///< that were sampled, in all arms
  std::pmr::vector<Hit> hits;
  std::pmr::vector<std::uint64_t> addresses;
  std::map<std::uint64_t, std::uint64_t> functions;  ///< for each address, as `function_at` gives it
  std::vector<LoadedFile> files;
};

std::string encode(const Stacks& stacks);
Stacks decode_stacks(std::string_view bytes);

}  // namespace rib::trace
