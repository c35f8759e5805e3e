#pragma once

// What tells rows, and experiments, apart.

#include <span>
#include <string>
#include <vector>

#include "report/table.hpp"
#include "stats/summary.hpp"

namespace rib {

Row values_of(const PointSummary& row, std::span<const std::size_t> parameters);
/// How many different values these parameters take together.
std::size_t combinations(const ExperimentSummary& summary, const std::vector<std::size_t>& parameters);

/// The parameters that tell the rows apart, as indices: none is constant or follows from those before it.
/// `first` are preferred, in their order.
std::vector<std::size_t> distinguishing_parameters(const ExperimentSummary& summary,
                                                   std::vector<std::size_t> first = {});

/// "measure.size 4 KiB, interfere1.lanes 16".
std::string describe_values(const ExperimentRecord& experiment, const PointSummary& row,
                            std::span<const std::size_t> parameters);

/// With the machine and variant only where they are needed to tell it from another.
std::string name_among(const ExperimentRecord& experiment, std::span<const ExperimentSummary> all);

}  // namespace rib
