#pragma once

#include <vector>

#include "report/table.hpp"
#include "stats/compare.hpp"

namespace rib {

/// One table for programs, or one for each experiment and profile for people.
std::vector<Table> compare_tables(const Comparison& comparison, bool has_gate, bool for_people);

/// What was paired, how many rows have each verdict, and what keeps the gate from passing.
std::vector<std::string> compare_notes(const Comparison& comparison, const Criteria& criteria);

}  // namespace rib
