#pragma once

#include <span>

#include "report/chart.hpp"
#include "report/table.hpp"
#include "study/explain/explain.hpp"

namespace rib::explain {

/// The total, each cause, and the costliest functions and data; for programs, every function and the paths.
/// With nothing to explain, only the total.
Table table_of(std::span<const Explanation> explanations, bool for_people);

/// One bar from the warm time to the slowed time, in its parts, and the flame graph of the extra time. None
/// if there is nothing to explain.
std::vector<Chart> charts_of(const Explanation& explanation, const MachineRecord& machine);

/// The most costly data first.
std::vector<Place> ranked(std::vector<Place> places, std::size_t most);

}  // namespace rib::explain
