#pragma once

// The one rule for how many calls a turn times, and how many turns a run has.

#include <cstdint>

namespace rib {

/// What a study allows.
struct RunLimits {
  std::uint64_t fewest_repeats = 1;
  std::uint64_t most_samples = 0;  ///< of each arm; with 0, a run has just the fewest repeats
  double sampling_ns = 0;          ///< what all of a run's repeats should take
  bool in_blocks = false;          ///< a turn may time several calls, since none must follow a treatment
};

/// What an earlier run took.
struct Costs {
  double repeat_ns = 0;  ///< a turn of every arm, by the wall clock
  double call_ns = 0;
  double setup_ns = 0;
  double block = 1;  ///< the calls that each of its turns timed
};

struct RunSize {
  std::uint64_t block = 1;
  std::uint64_t repeats = 1;
  double repeat_ns = 0;
};

/// Where the arms come in several orders, the repeats are an even number if they can be.
RunSize size_for(const RunLimits& limits, const Costs& costs, std::size_t arms, std::size_t orders);

}  // namespace rib
