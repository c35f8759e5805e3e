#pragma once

#include <algorithm>
#include <cstdint>
#include <rib/detail/ledger.hpp>

#include "runtime/bridge/offer.hpp"

namespace rib {

/// The one sample of a long run: all of a subject's calls, for as long as Google Benchmark would run it. Its
/// operations are iterations, or calls. The time is cut into turns, so that several subjects can share it.
class LongRun {
 public:
  static constexpr int turns = 100;

  /// `like` is the subject's own ledger.
  LongRun(const detail::Ledger& like, const bridge::Length& length, bool iterates)
      : total_(like.declaration, like.ticks_per_ns), length_(length), iterates_(iterates) {}

  /// Whether the subject is behind what it should have done by the end of this turn, of which the first is 1.
  [[nodiscard]] bool is_behind(int turn) const {
    // As in the library, a loop that is mostly paused, or that the optimiser has emptied, ends all the same.
    constexpr double most_wall_share = 5;
    constexpr double most_iterations = 1e11;
    const double share = static_cast<double>(turn) / turns;
    const detail::Tally& tally = total_.tallies.front();
    const auto done = static_cast<double>(tally.operations);
    if (length_.iterations > 0) return done < share * static_cast<double>(length_.iterations);
    const double due = share * length_.least_ns * total_.ticks_per_ns;
    const auto wall = static_cast<double>(wall_);
    if (!iterates_) return wall < due;
    return static_cast<double>(tally.ticks) < due && wall < most_wall_share * due && done < most_iterations;
  }

  void add(const detail::Ledger& call, Ticks wall) {
    wall_ += wall;
    for (std::size_t phase = 0; phase < call.tallies.size(); ++phase) {
      detail::Tally& sum = total_.tallies[phase];
      sum.ticks += call.tallies[phase].ticks;
      sum.segments += call.tallies[phase].segments;
      sum.operations += iterates_ ? std::max<std::uint64_t>(call.tallies[phase].operations, 1) : 1;
    }
    std::ranges::copy(call.figures, total_.figures.begin());
  }

  [[nodiscard]] const detail::Ledger& total() const { return total_; }

 private:
  detail::Ledger total_;
  bridge::Length length_;
  bool iterates_;
  Ticks wall_ = 0;
};

}  // namespace rib
