#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "platform/mapping.hpp"
#include "runtime/baton.hpp"
#include "runtime/job.hpp"

namespace rib {

/// Text in shared memory, cut to fit.
template <std::size_t Capacity>
class FixedText {
 public:
  void set(std::string_view text) {
    std::size_t length = std::min(text.size(), Capacity - 1);
    while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;  // whole characters
    letters_[text.copy(letters_.data(), length)] = '\0';
  }
  [[nodiscard]] std::string get() const { return {letters_.begin(), std::ranges::find(letters_, '\0')}; }

 private:
  std::array<char, Capacity> letters_;
};

/// What a job's processes tell the supervisor and one another.
struct Outcome {
  void end_early(Failure::Kind how, std::size_t by_process, std::string_view why) {
    reason.set(why);
    process = by_process;
    end = how;
  }

  Baton::Shared baton;
  /// Each process sets its own last of all, so that everything else is whole by then.
  std::array<std::atomic<bool>, Baton::most_processes> finished;
  std::atomic<Failure::Kind> end;
  std::size_t process;  ///< that ended early
  FixedText<32> stage;  ///< the name of the one whose program failed, if one did
  bool is_unstarted;
  std::atomic<std::uint64_t> repeats_done;
  std::atomic<bool> uses_spare_cpus;
  double floor_ticks;
  Circumstances circumstances;
  FixedText<160> flags;
  FixedText<800> reason;
  FixedText<400> warning;  ///< for the user, where a flag cannot say enough
};

/// The one prefaulted mapping that a worker writes its samples into, and that outlives it.
class RunBuffer {
 public:
  /// The supervisor passes an empty file, which is given its size; the worker passes the same file.
  RunBuffer(const FileDescriptor& file, const Job& job);

  [[nodiscard]] Outcome& outcome() const { return memory_.as<Outcome>()[0]; }
  /// For each arm and phase, the timed segments of its latest sample.
  [[nodiscard]] std::span<std::uint64_t> segments() const { return words().first(series_); }
  /// Pass after pass, each laid out as SampleLayout says.
  [[nodiscard]] std::span<std::uint64_t> samples() const { return words().subspan(series_); }

 private:
  [[nodiscard]] std::span<std::uint64_t> words() const {
    return memory_.as<std::uint64_t>().subspan(sizeof(Outcome) / sizeof(std::uint64_t));
  }

  std::size_t series_ = 0;
  Mapping memory_;
};

}  // namespace rib
