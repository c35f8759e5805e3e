#pragma once

// What the live calls of a function, and the replays of some, come to.

#include <span>
#include <vector>

#include "stats/statistics.hpp"

namespace rib {

/// One captured call.
struct Replay {
  double warm_ns = unknown;
  double lukewarm_ns = unknown;
  std::vector<double> live_ns;  ///< of the calls just before it
};

/// The mean of the middle half, which resolves less than a step of the timer.
double middle_mean(std::vector<double> values);

/// By which factor live calls are slower than warm ones. A captured call cannot also be timed live, and calls
/// may differ in size. But each is one of the live calls, so the third shortest of ten is set against a live
/// call that ranks as that does. It is one of its own moment, so drift cancels. The interval comes from
/// resampling the replays.
Estimate live_slowdown(std::vector<Replay> replays, double step_ns, double confidence);

/// The times of all the live calls. Their intervals come from the spread between stretches of the run.
struct LiveTimes {
  Estimate median_ns;
  Estimate mean_ns;
  Estimate p99_ns;
  Estimate spread_ns;              ///< the median, and the 10th and 90th percentiles
  double usual_mean_ns = unknown;  ///< with no call above the 99th percentile, as a preempted one would be
};
/// They are in the order of their measurement.
LiveTimes live_times(std::span<const double> calls_ns, double step_ns);

/// Of two estimates whose errors are independent.
Estimate product_of(const Estimate& one, const Estimate& other);

}  // namespace rib
