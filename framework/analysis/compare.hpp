#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace rib {

namespace verdict {
inline constexpr std::string_view slower = "slower";
inline constexpr std::string_view faster = "faster";
inline constexpr std::string_view same = "same";
inline constexpr std::string_view unclear = "unclear";
}  // namespace verdict

struct Difference {
  Estimate ratio;                ///< of `ns`, new over old
  double speed_ratio = unknown;  ///< of the core's recorded speed, new over old
};

/// The interval also covers whatever part of the ratio the change in the core's speed may explain.
Difference compare_runs(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                        double confidence);

std::string_view verdict_of(const Estimate& ratio);

/// A point of either store. A side that lacks it is null.
struct ComparedPoint {
  const ExperimentSummary* experiment = nullptr;  ///< the new one, if it has the point
  const PointSummary* old_row = nullptr;
  const PointSummary* new_row = nullptr;
  bool inputs_differ = false;  ///< it read files of other contents, so the times are not compared
  Difference difference = {};
};

struct Comparison {
  std::vector<ComparedPoint> points;
  std::vector<std::string> notes;  ///< on what was paired with what
};

/// Pairs points by experiment name, phase and parameters. The intervals hold for all points together: the
/// chance that any of them misses its truth is at most 5%. The result points into the arguments.
Comparison compare(std::span<const ExperimentSummary> old_store,
                   std::span<const ExperimentSummary> new_store);

}  // namespace rib
