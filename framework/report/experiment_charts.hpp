#pragma once

#include <vector>

#include "analysis/summary.hpp"
#include "report/chart.hpp"

namespace rib {

inline constexpr std::size_t most_charts = 48;

/// The pictures of one experiment. One parameter goes along x and another makes the curves; each combination
/// of the others, and each phase, gets a chart of its own. The file's [plot] can choose them.
std::vector<Chart> experiment_charts(const ExperimentSummary& summary);

/// A line at each cache's size, for an axis in bytes.
std::vector<Chart::Mark> cache_marks(const MachineRecord& machine);

/// The parameters that tell the rows apart, as indices: none is constant or follows from those before it.
/// `first` are preferred, in their order.
std::vector<std::size_t> distinguishing_parameters(const ExperimentSummary& summary,
                                                   std::vector<std::size_t> first = {});

/// "measure.size 4 KiB, interfere1.lanes 16".
std::string describe_values(const ExperimentRecord& experiment, const PointSummary& row,
                            std::span<const std::size_t> parameters);

}  // namespace rib
