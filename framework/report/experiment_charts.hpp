#pragma once

#include <vector>

#include "report/chart.hpp"
#include "stats/summary.hpp"

namespace rib {

inline constexpr std::size_t most_charts = 48;

/// The pictures of one experiment. One parameter goes along x and another makes the curves; each combination
/// of the others, and each phase, gets a chart of its own. The file's [plot] can choose them.
std::vector<Chart> experiment_charts(const ExperimentSummary& summary);

/// A line at each cache's size, for an axis in bytes.
std::vector<Chart::Mark> cache_marks(const MachineRecord& machine);

}  // namespace rib
