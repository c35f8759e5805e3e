#pragma once

// The figures that are worked out from counts.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "stats/summary.hpp"

namespace rib {

/// What follows from these counts, which are keyed by quantity: instructions a cycle, miss ratios and the
/// first level of top-down analysis. A figure appears if its counts do. It is unknown if one of them is, or
/// if on `machine` they do not count what the figure's name says.
std::vector<std::pair<std::string, double>> derive_figures(const std::map<std::string, double>& counts,
                                                           const MachineRecord& machine = {});

/// The figures that a summary has after those of the samples: each count for one operation and in the
/// baseline, and then the derived ones.
std::vector<std::string> count_figures(const ExperimentRecord& experiment);

/// Gives a run its counts and its `count_figures`.
void reduce_counts(const Store& store, const MeasurementRecord& measurement, const std::string& phase,
                   const ExperimentRecord& experiment, RunResult& run);

/// Whether the bracket makes up over 5% of some count. `experiment` has the `count_figures` too.
bool bracket_weighs_on_counts(const PointSummary& row, const ExperimentRecord& experiment);
/// Whether the workload takes clearly another time in some pass with counters.
bool counters_change_time(const PointSummary& row);

}  // namespace rib
