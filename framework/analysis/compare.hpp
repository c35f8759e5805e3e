#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/difference.hpp"
#include "analysis/summary.hpp"

namespace rib {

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
