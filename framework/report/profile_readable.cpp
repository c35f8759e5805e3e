// The summary of a profile, for people.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/profile_cells.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"

namespace rib {
namespace {

using Names = std::vector<std::string>;

/// Empty for one run.
std::string interval_in_brackets(const Estimate& estimate) {
  return estimate.has_interval() ? " (" + format_interval(estimate, Column::Unit::ns) + ")" : "";
}

std::string format_count(double count) { return format_cell(count_cell(count), Column::Unit::none); }

Names profile_caption(const ProfileSummary& summary) {
  const ProfileRun& run = summary.latest();
  const ProfileRow& program = summary.program;
  Names floors;
  for (const auto& [kind, floor] : run.floors) {
    floors.push_back(fmt::format("{} {} of {}", kind, format_ns(figure_in(floor, "floor_ns")),
                                 format_ns(figure_in(floor, "cost_ns"))));
  }
  return {
      "Profile of " + title_of(run),
      fmt::format("command: {}{}", join(run.command, " "),
                  run.options.empty() ? "" : "; with " + run.options),
      fmt::format(
          "{}{}; {}", counted(summary.runs.size(), "run"), run.failure.empty() ? "" : ", " + run.failure,
          summary.runs.size() > 1 ? "figures are the totals of an average run" : "run again for intervals"),
      fmt::format("wall {}{}, user {}, kernel {}; processes {}, recording threads {}",
                  format_ns(program.total_ns.value), interval_in_brackets(program.total_ns),
                  format_ns(program["user_ns"]), format_ns(program["kernel_ns"]),
                  format_count(program["processes"]), format_count(program["threads"])),
      fmt::format(
          "floor, not subtracted (what an empty one shows, of what it takes): {}; a CPU clock reading {}",
          join(floors, ", "), format_ns(figure_in(run.figures, "clock_ns")))};
}

Table readable_kind(const std::string& title, std::span<const ProfileRow> rows, std::size_t most,
                    Names figures, const ProfileRun& run) {
  add_counter_names(figures, run, {""});
  Table table{{{"group"}}, {}, {title}};
  for (const std::string& name : figures)
    table.columns.push_back({name.substr(0, name.rfind("_ns")), figure_column(name).unit});
  // The name comes last, since one long symbol would push all else off the screen.
  table.columns.insert(table.columns.end(), {{"total's interval", Column::Unit::ns}, {"flags"}, {"name"}});
  for (const ProfileRow& row : rows.first(std::min(most, rows.size()))) {
    Row& cells = table.rows.emplace_back(Row{row.group});
    add_figure_cells(cells, row.figures, figures);
    cells.insert(cells.end(),
                 {format_interval(row.total_ns, Column::Unit::ns), join(row.flags, " "), row.name});
  }
  if (rows.size() > most)
    table.caption.push_back(fmt::format("the worst {} of {} rows; --format csv has all", most, rows.size()));
  drop_empty_columns(table);
  return table;
}

std::string lock_title(std::span<const ProfileRow> rows) {
  ProfileFigures sums;
  for (const ProfileRow& row : rows) {
    for (const auto& [name, value] : row.figures) sums[name] += value;
  }
  const bool all_known = std::ranges::all_of(rows, [](const ProfileRow& row) { return row["locks"] >= 0; });
  return fmt::format("Locks: {}{} distinct, {} acquisitions, {} waiting, {} holding",
                     all_known ? "" : "over ", format_count(sums["locks"]), format_count(sums["count"]),
                     format_ns(sums["wait_ns"]), format_ns(sums["hold_ns"]));
}

}  // namespace

std::vector<Table> readable_profile(const ProfileSummary& summary, std::size_t most_of_a_kind) {
  std::vector<Table> tables = {{.caption = profile_caption(summary)}};
  const auto add = [&](const std::string& title, std::span<const ProfileRow> rows, const Names& figures) {
    if (!rows.empty())
      tables.push_back(readable_kind(title, rows, most_of_a_kind, figures, summary.latest()));
  };
  const std::span<const ProfileRow> locks = summary.of_kind(profile_kind::lock);
  const Names of_calls = {"count", "total_ns", "cpu_ns", "user_ns", "kernel_ns", "split_error_ns"};
  add("Regions", summary.of_kind(profile_kind::region),
      {"count", "total_ns", "cpu_ns", "longest_ns", "dropped"});
  add(lock_title(locks), locks, {"locks", "count", "contended", "wait_ns", "hold_ns", "total_ns", "cpu_ns"});
  add("Calls by group", summary.call_groups, of_calls);
  add("Calls", summary.of_kind(profile_kind::call), of_calls);
  if (summary.rows.empty()) tables[0].caption.emplace_back("no region, lock or call was recorded");
  return tables;
}

std::vector<std::string> profile_notes(std::span<const ProfileSummary> summaries) {
  std::set<std::string> warnings;
  std::map<std::string, std::size_t> flags;
  for (const ProfileSummary& summary : summaries) {
    for (const ProfileRun& run : summary.runs) {
      for (const std::string& warning : run.warnings) warnings.insert(run.name + ": " + warning);
    }
    for (const ProfileRow& row : summary.rows) {
      for (const std::string& flag : row.flags) ++flags[flag];
    }
  }
  Names notes(warnings.begin(), warnings.end());
  for (const auto& [flag, rows] : flags)
    notes.push_back(fmt::format("{} ({}): {}", flag, counted(rows, "row"), explain_profile_flag(flag)));
  return notes;
}

}  // namespace rib
