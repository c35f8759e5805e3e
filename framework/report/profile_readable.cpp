// The summary of a profile, for people.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/profile_cells.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

using Names = std::vector<std::string>;

/// Empty for one run.
std::string interval_in_brackets(const Estimate& estimate) {
  return estimate.has_interval() ? " (" + format_interval(estimate, Column::Unit::ns) + ")" : "";
}

std::string format_count(double count) { return format_cell(count_cell(count), Column::Unit::none); }

std::string command_line(const ProfileRun& run) {
  Names words(run.command.size());
  std::ranges::transform(run.command, words.begin(), shell_word);
  return fmt::format("command: {}{}", join(words, " "), run.options.empty() ? "" : "; with " + run.options);
}

std::string program_line(const ProfileRow& program) {
  // An estimate from another moment can exceed the whole.
  const double overhead_ns = std::min(program["overhead_ns"], program["user_ns"] + program["kernel_ns"]);
  return fmt::format(
      "wall {}{}; CPU {} user and {} kernel{}; processes seen {}, recording threads {}",
      format_ns(program.total.mean_ns.value), interval_in_brackets(program.total.mean_ns),
      format_ns(program["user_ns"]), format_ns(program["kernel_ns"]),
      overhead_ns > 0 ? fmt::format(", roughly {} of it for recording", format_ns(overhead_ns)) : "",
      format_count(program["processes"]), format_count(program["threads"]));
}

std::string floor_line(const ProfileSummary& summary) {
  Names floors;
  for (const auto& [kind, floor] : summary.latest().floors) {
    if (summary.of_kind(kind).empty()) continue;
    floors.push_back(fmt::format("an empty {} shows {} and takes {}", kind,
                                 format_ns(figure_in(floor, "floor_ns")),
                                 format_ns(figure_in(floor, "cost_ns"))));
  }
  if (!std::ranges::all_of(summary.rows, [](const ProfileRow& row) { return std::isnan(row["cpu_ns"]); }))
    floors.push_back("reading the CPU time takes " + format_ns(summary.program["clock_ns"]));
  return "floor, not subtracted: " + join(floors, "; ");
}

Names profile_caption(const ProfileSummary& summary) {
  const ProfileRun& run = summary.latest();
  const bool has_calls = run.floors.contains(std::string(profile_kind::call));
  return {"Profile of " + title_of(run), command_line(run),
          fmt::format("{}; {}", runs_of(summary),
                      summary.runs.size() > 1 ? "figures are the totals of an average run"
                                              : "run again for intervals"),
          program_line(summary.program),
          !summary.rows.empty() ? floor_line(summary)
          : has_calls           ? "no region, lock or call was recorded"
                                : "no region or lock was recorded; --calls times library calls too"};
}

Table readable_kind(const std::string& title, std::span<const ProfileRow> rows, std::size_t most,
                    Names figures, const ProfileRun& run) {
  // These are nearly always zero, and then only take room.
  for (const std::string rare : {"failed", "condition_ns", "overhead_ns", "dropped"}) {
    if (std::ranges::none_of(rows, [&](const ProfileRow& row) { return row[rare] > 0; }))
      std::erase(figures, rare);
  }
  add_counter_names(figures, run, {""});
  Table table{{{"group"}}, {}, {title}};
  for (const std::string& name : figures)
    table.columns.push_back({name.substr(0, name.rfind("_ns")), figure_column(name).unit});
  // The name comes last, since one long symbol would push all else off the screen.
  table.columns.insert(table.columns.end(), {{"total's interval", Column::Unit::ns}, {"flags"}, {"name"}});
  for (const ProfileRow& row : rows.first(std::min(most, rows.size()))) {
    Row& cells = table.rows.emplace_back(Row{row.group});
    add_figure_cells(cells, row.figures, figures);
    cells.insert(cells.end(), {format_interval(row.total.mean_ns, Column::Unit::ns),
                               join(row.total.flags, " "), row.name});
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
      {"count", "total_ns", "cpu_ns", "overhead_ns", "longest_ns", "dropped"});
  add(lock_title(locks), locks,
      {"locks", "count", "failed", "contended", "wait_ns", "hold_ns", "total_ns", "cpu_ns", "overhead_ns",
       "condition_ns"});
  if (!locks.empty() && !summary.call_groups.empty())
    tables.back().caption.emplace_back(
        "holds include the recording of the calls inside them; judge locks without --calls");
  add("Calls by group", summary.call_groups, of_calls);
  add("Calls", summary.of_kind(profile_kind::call), of_calls);
  return tables;
}

std::vector<std::string> profile_notes(std::span<const ProfileSummary> summaries) {
  std::set<std::string> warnings;
  FlagNotes flags;
  for (const ProfileSummary& summary : summaries) {
    for (const ProfileRun& run : summary.runs) {
      for (const std::string& warning : run.warnings) warnings.insert(run.name + ": " + warning);
    }
    for (const ProfileRow& row : summary.rows) flags.add(row.total, row.total.flags, Topic::profile);
  }
  Names notes(warnings.begin(), warnings.end());
  std::ranges::move(flags.lines(), std::back_inserter(notes));
  return notes;
}

}  // namespace rib
