#pragma once

#include <span>
#include <vector>

#include "stats/summary.hpp"

namespace rib {

/// What one experiment shows, by its most telling point.
struct Finding {
  /// In the order of a report.
  enum class Rank {
    large,        ///< a slowdown of over 10% that is no accident
    measurable,   ///< a smaller one, or a speed-up
    negligible,   ///< no effect shown, and none over 10% possible
    unclear,      ///< too few runs, or too much noise, to say either
    no_slowdown,  ///< the experiment has no baseline or no results, or plots its times
  };

  const ExperimentSummary* summary = nullptr;
  Rank rank = Rank::no_slowdown;
  const PointSummary* row = nullptr;
};

/// One for each experiment, the worst first. An effect must stand out among all of the experiment's points:
/// of a hundred that have none, five would pass on their own intervals.
std::vector<Finding> rank_findings(std::span<const ExperimentSummary> summaries);

}  // namespace rib
