#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/summary.hpp"
#include "report/table.hpp"

namespace rib {

/// Every column, for programs.
Table summary_table(std::span<const ExperimentSummary> summaries);
/// One experiment, for people: what all rows share is in the caption, and empty columns are left out.
Table readable_summary(const ExperimentSummary& summary);

/// "FFT.3 on host-1a2b3c, variant 0123456789".
std::string title_of(const ExperimentRecord& experiment);
/// "1.40 to 1.44"; empty if there is no interval.
std::string format_interval(const Estimate& estimate, Column::Unit unit);
/// "name (n rows): meaning and remedy", for each flag that occurs.
std::vector<std::string> flag_notes(std::span<const ExperimentSummary> summaries);

/// Moves those of the first `count` columns that are the same in every row into the caption, a line for each
/// table of the experiment file.
void move_constants_to_caption(Table& table, std::size_t count);

}  // namespace rib
