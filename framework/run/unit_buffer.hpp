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
#include "run/job.hpp"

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

struct PointOutcome {
  enum class State : int { waiting, running, ok, skipped, failed };

  /// Written last, so that everything else is whole once it says that the point has ended.
  std::atomic<State> state;
  std::atomic<std::int64_t> started_ns;
  std::atomic<std::uint64_t> repeats_done;
  std::int64_t total_ns;  ///< with set-up and clean-up
  bool remembered;        ///< set-up did something that later runs will not repeat
  Conditions conditions;
  FixedText<160> flags;
  FixedText<600> reason;

  [[nodiscard]] bool ended() const { return state > State::running; }
};

/// The one prefaulted mapping that a worker writes its samples into, and that outlives it if it crashes.
class UnitBuffer {
 public:
  struct Header {
    double step_ticks;
    double floor_ticks;
    FixedText<1000> error;  ///< why the worker could not begin
  };

  /// The supervisor passes an empty file, which is given its size; the worker passes the same file.
  UnitBuffer(const FileDescriptor& file, const Job& job);

  [[nodiscard]] Header& header() const { return memory_.as<Header>()[0]; }
  [[nodiscard]] std::span<PointOutcome> outcomes() const {
    return {reinterpret_cast<PointOutcome*>(memory_.data() + sizeof(Header)), starts_.size() - 1};
  }
  /// The samples of the job's `index`th point: pass after pass, each laid out as SampleLayout says.
  [[nodiscard]] std::span<std::uint64_t> samples(std::size_t index) const {
    return memory_.as<std::uint64_t>().subspan(starts_[index], starts_[index + 1] - starts_[index]);
  }

 private:
  std::vector<std::size_t> starts_;
  Mapping memory_;
};

}  // namespace rib
