#pragma once

#include <vector>

#include "analysis/compare.hpp"
#include "report/table.hpp"

namespace rib {

/// Every column, for programs.
Table compare_table(const Comparison& comparison);
/// A table for each experiment, for people.
std::vector<Table> readable_comparison(const Comparison& comparison);

}  // namespace rib
