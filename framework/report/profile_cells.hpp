#pragma once

// What the tables and pictures of profiles have in common.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/sheet.hpp"
#include "stats/profile_summary.hpp"

namespace rib {

/// "xz on host-1a2b3c, variant 0123456789".
inline std::string title_of(const ProfileRun& run) {
  return fmt::format("{} on {}, variant {}", run.name, run.machine.name, run.variant);
}

/// "3 runs", "1 run, killed by SIGTERM".
inline std::string runs_of(const ProfileSummary& summary) {
  const std::string& failure = summary.latest().failure;
  return counted(summary.runs.size(), "run") + (failure.empty() ? "" : ", " + failure);
}

/// Whole counts stay whole, and the mean of several runs need not.
inline Cell count_cell(double count) {
  return count == std::round(count) && count < 1e18 ? Cell(static_cast<std::int64_t>(count))
                                                    : number_cell(count);
}

inline Column figure_column(const std::string& name) {
  return {name, name.ends_with("_ns") ? Column::Unit::ns : Column::Unit::none};
}

inline Cell figure_cell(const ProfileFigures& figures, const std::string& name) {
  const double value = figure_in(figures, name);
  return name.ends_with("_ns") ? number_cell(value) : count_cell(value);
}

inline void add_figure_cells(Row& row, const ProfileFigures& figures, std::span<const std::string> names) {
  for (const std::string& name : names) row.push_back(figure_cell(figures, name));
}

/// Adds each of the run's counters that `names` lacks, once with each suffix.
inline void add_counter_names(std::vector<std::string>& names, const ProfileRun& run,
                              std::initializer_list<std::string_view> suffixes) {
  for (const std::string& counter : run.counters) {
    if (std::ranges::count(names, counter) > 0) continue;
    for (const std::string_view suffix : suffixes) names.push_back(counter + std::string(suffix));
  }
}

}  // namespace rib
