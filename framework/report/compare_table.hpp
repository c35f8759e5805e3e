#pragma once

#include <vector>

#include "report/table.hpp"
#include "stats/compare.hpp"

namespace rib {

/// One table for programs, or one for each experiment and profile for people.
std::vector<Table> compare_tables(const Comparison& comparison, bool has_gate, bool for_people);

}  // namespace rib
