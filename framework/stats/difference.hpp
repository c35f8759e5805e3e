#pragma once

// Whether two sets of runs of one point differ.

#include <span>
#include <string_view>

#include "stats/run_result.hpp"

namespace rib {

struct Difference {
  Estimate ratio;                ///< of the times, new over old
  double speed_ratio = unknown;  ///< of the core's recorded speed, new over old
};

/// The interval also covers whatever part of the ratio the change in the core's speed may explain.
Difference compare_runs(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                        double confidence, double RunResult::*time = &RunResult::ns);

/// The new slowdown over the old. Each is paired within its run, so the core's speed needs no allowance.
Estimate compare_slowdowns(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                           double confidence);

}  // namespace rib
