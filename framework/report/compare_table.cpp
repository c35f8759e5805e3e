#include "report/compare_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/point_columns.hpp"
#include "report/profile_cells.hpp"
#include "report/summary_table.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

/// Those of either side.
std::string flags_in(const ComparedRow& row, bool for_people) {
  std::vector<std::string> flags;
  for (const PointSummary* side : {row.old_row, row.new_row}) {
    if (side != nullptr) add_new_flags(flags, for_people ? doubts_of(*side) : side->flags);
  }
  return join(flags, " ");
}

void describe_difference(Sheet& sheet, const ComparedRow& row, bool has_gate) {
  using Unit = Column::Unit;
  const Judgement& judgement = row.judgement;
  const Estimate& ratio = judgement.median;
  const bool is_vast = sheet.is_for_people() && ratio.low < 0.001 && ratio.high > 1000;
  sheet.add({"ratio", "ratio", Unit::ratio}, is_vast ? Estimate{ratio.value} : ratio, "interval");
  // People are shown the means where those decided the verdict, or grew clearly more than the medians.
  const bool hides_mean =
      sheet.is_for_people() && judgement.moved != moved::mean && !(judgement.mean.low > ratio.high);
  sheet.add({"mean_ratio", "of means", Unit::ratio}, hides_mean ? Estimate() : judgement.mean, "interval");
  sheet.add({"verdict", "verdict"}, std::string(judgement.verdict));
  sheet.add({"gate", "gate"},
            text_cell(std::string(has_gate && row.counts() ? name_of(judgement.gate) : "")));
  const auto time_of = [&](const PointSummary* side) {
    if (side == nullptr) return Cell();
    if (row.is_per_operation()) return number_cell(side->ns_per_op.value);
    return number_cell((row.profile != nullptr ? side->mean_ns : side->ns).value);
  };
  sheet.add({"old_ns", "old", Unit::ns}, time_of(row.old_row));
  sheet.add({"new_ns", "new", Unit::ns}, time_of(row.new_row));
  sheet.add({"speed_ratio", row.profile == nullptr ? "core speed" : "", Unit::ratio},
            number_cell(row.speed_ratio));
  sheet.add({"slowdown_ratio", "of slowdowns", Unit::ratio}, row.slowdown_ratio, "interval");
  sheet.add({"reason", "notes"}, text_cell(row.obstacle()));
}

void describe_compared(Sheet& sheet, const ComparedRow& row, bool has_gate) {
  if (row.profile == nullptr) {
    const PointSummary& shown = *(row.new_row != nullptr ? row.new_row : row.old_row);
    begin_point(sheet, row.experiment->experiment, shown.phase, shown.parameters);
    describe_difference(sheet, row, has_gate);
    sheet.add({"flags", "flags"}, flags_in(row, sheet.is_for_people()));
    return;
  }
  const ProfileRun& run = row.profile->latest();
  const ProfileRow& shown = *(row.new_entry != nullptr ? row.new_entry : row.old_entry);
  sheet.begin_row();
  sheet.add(Field{"experiment"}, run.name);
  sheet.add(Field{"machine"}, run.machine.name);
  sheet.add(Field{"variant"}, run.variant);
  sheet.add({"kind", "kind"}, shown.kind);
  sheet.add({"group", "group"}, text_cell(shown.group));
  describe_difference(sheet, row, has_gate);
  for (const auto& [figure, word] : {std::pair<std::string, std::string>("count", "count"),
                                     {"wait_ns", "wait"},
                                     {"hold_ns", "hold"},
                                     {"cpu_ns", "cpu"}}) {
    for (const auto& [side, which] : {std::pair(row.old_entry, "old"), std::pair(row.new_entry, "new")}) {
      sheet.add({which + ("_" + figure), which + (" " + word), figure_column(figure).unit},
                side != nullptr ? figure_cell(side->figures, figure) : Cell());
    }
  }
  sheet.add({"name", "name"}, shown.name);  // last, since one long symbol would push all else off the screen
}

}  // namespace

std::vector<Table> compare_tables(const Comparison& comparison, bool has_gate, bool for_people) {
  const auto group_of = [&](const ComparedRow& row) {
    return for_people ? std::pair(row.experiment, row.profile)
                      : decltype(std::pair(row.experiment, row.profile))();
  };
  std::vector<Table> tables;
  for (auto begin = comparison.rows.begin(), end = begin; begin != comparison.rows.end(); begin = end) {
    end = std::find_if(begin, comparison.rows.end(),
                       [&](const ComparedRow& row) { return group_of(row) != group_of(*begin); });
    std::vector<ExperimentRecord> experiments;
    for (auto row = begin; row != end; ++row) {
      if (row->experiment != nullptr && (row == begin || row->experiment != (row - 1)->experiment))
        experiments.push_back(row->experiment->experiment);
    }
    Sheet sheet(for_people);
    if (!experiments.empty()) declare_points(sheet, experiments);
    std::for_each(begin, end, [&](const ComparedRow& row) { describe_compared(sheet, row, has_gate); });
    tables.push_back(
        experiments.empty()
            ? std::move(sheet).finish({"Profile of " + title_of(begin->profile->latest())})
            : std::move(sheet).finish({title_of(experiments[0])}, experiments[0].parameters.size() + 1));
  }
  return tables;
}

std::vector<std::string> compare_notes(const Comparison& comparison, const Criteria& criteria) {
  const auto rows = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(comparison.rows, test));
  };
  std::vector<std::string> tally;
  for (const std::string_view name : {verdict::slower, verdict::faster, verdict::same, verdict::unclear})
    tally.push_back(fmt::format(
        "{} {}", rows([&](const ComparedRow& row) { return row.judgement.verdict == name; }), name));
  std::vector<std::string> notes = comparison.notes;
  notes.push_back(join(tally, ", "));
  const auto is_unclear = [](const ComparedRow& row) {
    return row.experiment != nullptr && row.is_in_both() && row.judgement.verdict == verdict::unclear;
  };
  if (rows(is_unclear) > 0)
    notes.emplace_back(
        "If you have both versions of the code, rib ab lets them take turns, and so resolves far smaller "
        "changes.");
  if (!criteria.fail_above) return notes;
  const auto say = [&](Gate gate, bool has_failed, const std::string& what) {
    const std::size_t found = rows([&](const ComparedRow& row) {
      return row.counts() && row.judgement.gate == gate && row.failed == has_failed;
    });
    if (found > 0) notes.push_back(fmt::format("rib: {} {}", counted(found, "point"), what));
  };
  say(Gate::failed, false, fmt::format("slower by more than {:g}%", 100 * *criteria.fail_above));
  say(Gate::failed, true, "failed in the new store");
  say(Gate::open, false, fmt::format("could not be judged against {:g}%", 100 * *criteria.fail_above));
  return notes;
}

}  // namespace rib
