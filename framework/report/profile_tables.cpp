// Summaries and exports of profiles.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"

namespace rib {
namespace {

using Names = std::vector<std::string>;

Column figure_column(const std::string& name) {
  return {name, name.ends_with("_ns") ? Column::Unit::ns : Column::Unit::none};
}

Cell figure_cell(const ProfileFigures& figures, const std::string& name) {
  const double value = figure_in(figures, name);
  return name.ends_with("_ns") ? number_cell(value) : count_cell(value);
}

void add_figure_cells(Row& row, const ProfileFigures& figures, const Names& names) {
  for (const std::string& name : names) row.push_back(figure_cell(figures, name));
}

std::vector<Column> with_figure_columns(std::vector<Column> columns, const Names& figures) {
  for (const std::string& name : figures) columns.push_back(figure_column(name));
  return columns;
}

void add_counter_names(Names& names, const ProfileRun& run,
                       std::initializer_list<std::string_view> suffixes) {
  for (const std::string& counter : run.counters) {
    if (std::ranges::count(names, counter) > 0) continue;
    for (const std::string_view suffix : suffixes) names.push_back(counter + std::string(suffix));
  }
}

std::vector<Column> profile_identity_columns() {
  return {{"experiment"}, {"machine"}, {"variant"}, {"status"}, {"reason"}, {"kind"}, {"name"}, {"group"}};
}

Cell text_or_unknown(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

Row profile_identity(const ProfileRun& run, const ProfileEntry& entry) {
  return {run.name,
          run.machine.name,
          run.variant,
          std::string(run.failure.empty() ? status::ok : status::failed),
          text_or_unknown(run.failure),
          entry.kind,
          entry.name,
          text_or_unknown(entry.group)};
}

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

Names exported_figures(std::span<const ProfileRun> runs) {
  Names figures = {"count", "wait_ns", "hold_ns", "total_ns", "start_ns", "ns", "cpu_ns"};
  for (const ProfileRun& run : runs) add_counter_names(figures, run, {""});
  return figures;
}

}  // namespace

Cell count_cell(double count) {
  return count == std::round(count) && count < 1e18 ? Cell(static_cast<std::int64_t>(count))
                                                    : number_cell(count);
}

std::string title_of(const ProfileRun& run) {
  return fmt::format("{} on {}, variant {}", run.name, run.machine.name, run.variant);
}

Table profile_table(std::span<const ProfileSummary> summaries) {
  Names figures = {"count",          "wait_ns",         "hold_ns",         "total_ns", "total_ns_low",
                   "total_ns_high",  "floor_ns",        "cpu_ns",          "user_ns",  "kernel_ns",
                   "split_error_ns", "longest_ns",      "longest_wait_ns", "locks",    "contended",
                   "failed",         "condition_waits", "condition_ns",    "dropped"};
  for (const ProfileSummary& summary : summaries)
    add_counter_names(figures, summary.latest(), {"", "_bracket"});
  Table table{with_figure_columns(profile_identity_columns(), figures)};
  table.columns.insert(table.columns.end(), {{"runs"}, {"flags"}});
  for (const ProfileSummary& summary : summaries) {
    for (const ProfileRow& row : summary.rows) {
      ProfileFigures values = row.figures;
      values.insert({{"total_ns_low", row.total_ns.low}, {"total_ns_high", row.total_ns.high}});
      Row& cells = table.rows.emplace_back(profile_identity(summary.latest(), row));
      add_figure_cells(cells, values, figures);
      cells.insert(cells.end(), {static_cast<std::int64_t>(summary.runs.size()), join(row.flags, " ")});
    }
  }
  return table;
}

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

Table histogram_table(std::span<const ProfileSummary> summaries, Format format) {
  Table table{profile_identity_columns()};
  table.columns.push_back({"of"});
  table.columns = with_figure_columns(table.columns, {"from_ns", "to_ns", "count"});
  for (const ProfileSummary& summary : summaries) {
    for (const ProfileRow& row : summary.rows) {
      const auto add = [&](const std::string& of, const std::vector<double>& counts) {
        for (std::size_t i = 0; i < counts.size(); ++i) {
          if (counts[i] == 0) continue;
          const double to_ns = std::exp2(static_cast<double>(i));
          Row& cells = table.rows.emplace_back(profile_identity(summary.latest(), row));
          cells.insert(cells.end(), {of, std::floor(to_ns / 2), to_ns, count_cell(counts[i])});
        }
      };
      add("wait", row.wait_histogram);
      add(row.kind == profile_kind::lock ? "hold" : "time", row.histogram);
    }
  }
  if (is_for_people(format) && summaries.size() == 1) {
    constexpr std::ptrdiff_t of_the_run = 5;
    table.caption = {"Histograms of " + title_of(summaries[0].latest())};
    table.columns.erase(table.columns.begin(), table.columns.begin() + of_the_run);
    for (Row& row : table.rows) row.erase(row.begin(), row.begin() + of_the_run);
  }
  if (is_for_people(format)) drop_empty_columns(table);
  return table;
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

std::vector<Column> profile_export_columns(std::span<const ProfileRun> runs) {
  std::vector<Column> columns = profile_identity_columns();
  columns.insert(columns.end(), {{"run"}, {"role"}, {"thread"}});
  return with_figure_columns(columns, exported_figures(runs));
}

void export_profiles(const ProfileStore& store, std::span<const ProfileRun> runs,
                     const std::function<void(Row)>& add) {
  const Names figures = exported_figures(runs);
  std::map<std::string, std::int64_t> numbers;
  for (const ProfileRun& run : runs) {
    const std::int64_t number = ++numbers[title_of(run)];
    const auto add_row = [&](const ProfileEntry& entry, const std::string& role, const Cell& thread) {
      Row row = profile_identity(run, entry);
      row.insert(row.end(), {number, role, thread});
      add_figure_cells(row, entry.figures, figures);
      add(std::move(row));
    };
    for (const ProfileEntry& entry : run.entries) add_row(entry, "total", {});
    store.visit_samples(run, [&](const RegionSample& sample) {
      ProfileEntry entry{
          .kind = std::string(profile_kind::region),
          .name = sample.name,
          .figures = {{"start_ns", sample.start_ns}, {"ns", sample.ns}, {"cpu_ns", sample.cpu_ns}}};
      for (std::size_t i = 0; i < sample.counts.size(); ++i)
        entry.figures[run.counters.at(i)] = sample.counts[i];
      add_row(entry, "measured", sample.thread);
    });
  }
}

}  // namespace rib
