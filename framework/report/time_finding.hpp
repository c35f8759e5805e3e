#pragma once

#include <string>

#include "stats/summary.hpp"

namespace rib {

/// What an experiment without slowdowns shows. If it sweeps a choice, such as the workload, that is which
/// choice is fastest; otherwise it is where the time is least and where it is most.
std::string describe_times(const ExperimentSummary& summary);

}  // namespace rib
