#include "study/bench/sheets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/sheet.hpp"
#include "stats/flags.hpp"
#include "study/bench/derived.hpp"

namespace rib::bench {
namespace {

using Unit = Column::Unit;

/// Those with a slowdown, the largest first.
std::vector<const Result*> ranked(std::span<const Result> results, Condition condition) {
  std::vector<const Result*> all;
  for (const Result& result : results) {
    if (result.slowdown(condition).known()) all.push_back(&result);
  }
  std::ranges::stable_sort(all, std::greater(),
                           [&](const Result* one) { return one->slowdown(condition).value; });
  return all;
}

bool has_several_files(std::span<const Result> results) {
  return std::ranges::any_of(results, [&](const Result& one) { return one.file != results.front().file; });
}

/// Enough to tell it from the others.
std::string full_title(const Result& result, std::span<const Result> results) {
  const auto is_namesake = [&](const Result& other) {
    return other.name == result.name && other.file != result.file;
  };
  return one_line(std::ranges::any_of(results, is_namesake) ? result.file + ":" + result.title()
                                                            : result.title());
}

std::string who_suffers(std::span<const Result> results, Condition condition) {
  constexpr std::size_t most_named = 3;
  constexpr double slight_slowdown = 1.1;
  std::vector<std::string> parts;
  for (const Result* const one : ranked(results, condition)) {
    const Estimate slowdown = one->slowdown(condition);
    if (parts.size() == most_named || slowdown.value < slight_slowdown) break;
    if (slowdown.low <= 1) continue;
    const std::string interval =
        slowdown.has_interval() ? " (" + format_interval(slowdown, Unit::ratio) + ")" : "";
    parts.push_back(fmt::format("{}, {} times{}", full_title(*one, results),
                                format_cell(slowdown.value, Unit::ratio), interval));
  }
  if (parts.empty())
    return fmt::format("When {}, none is clearly slower than a warm call.", name_of(condition));
  return fmt::format("When {}, {} most: {}.", name_of(condition),
                     parts.size() > 1 ? "these suffer" : "this suffers", join(parts, "; "));
}

/// "1.25G".
std::string with_prefix(double value) {
  for (const auto& [factor, prefix] : {std::pair(1e12, 'T'), {1e9, 'G'}, {1e6, 'M'}, {1e3, 'k'}}) {
    if (std::abs(value) >= factor) return fmt::format("{:.3g}{}", value / factor, prefix);
  }
  return fmt::format("{:.3g}", value);
}

void describe_remarks(Sheet& sheet, const Result& result) {
  const bool has_remarks = result.remarks.has_value();
  std::vector<std::string> shown;
  sheet.add(Field{"iterations"}, has_remarks ? Cell(result.remarks->iterations) : Cell());
  sheet.add(Field{"label"}, text_cell(has_remarks ? result.remarks->label : ""));
  sheet.add(Field{"items_per_second"}, Cell());
  sheet.add(Field{"bytes_per_second"}, Cell());
  for (const auto& [name, value] : counters_of(result)) {
    const bool is_standard = name == "items_per_second" || name == "bytes_per_second";
    sheet.add(Field{is_standard ? name : "counter." + name}, number_cell(value));
    shown.push_back(fmt::format("{}={}", is_standard ? replace_all(name, "_per_second", "/s") : name,
                                with_prefix(value)));
  }
  if (has_remarks && !result.remarks->label.empty()) shown.push_back(result.remarks->label);
  sheet.add({"", "reported"}, text_cell(join(shown, " ")));
}

}  // namespace

Table table_of(std::span<const Result> results, bool for_people) {
  const bool shows_files = !for_people || has_several_files(results);
  Sheet sheet(for_people);
  for (const Result& result : results) {
    sheet.begin_row();
    sheet.add({"name", "benchmark"}, for_people ? result.title() : result.name);
    sheet.add({"file", "file"}, shows_files ? Cell(result.file) : Cell());
    sheet.add(Field{"phase"}, result.phase);
    sheet.add({"warm_ns", "warm", Unit::ns}, result.warm, "");
    sheet.add({"warm_single_ns", "single", Unit::ns}, result.warm_single, "");
    for (const Condition condition : {Condition::lukewarm, Condition::cold}) {
      const std::string name(name_of(condition));
      sheet.add({name + "_ns", name, Unit::ns}, result.time(condition), "");
      sheet.add({name + "_slowdown", "slowdown", Unit::ratio}, result.slowdown(condition), "");
    }
    sheet.add(Field{"status"}, std::string(result.status()));
    sheet.add(Field{"reason"}, text_cell(result.failure.reason));
    std::vector<std::string> notes = for_people ? result.doubts : result.flags;
    if (for_people && result.status() != status::ok) notes = {std::string(result.status())};
    if (for_people && result.call_iterations > 1)
      notes.push_back(fmt::format("({} in a call)", result.call_iterations));
    sheet.add({"flags", "notes"}, join(notes, " "));
    sheet.add(Field{"call_iterations"}, std::isfinite(result.call_iterations)
                                            ? Cell(std::int64_t{std::llround(result.call_iterations)})
                                            : Cell());
    describe_remarks(sheet, result);
  }
  return std::move(sheet).finish();
}

std::vector<std::string> describe(std::span<const Result> results) {
  std::vector<std::string> sentences;
  for (const Condition condition : {Condition::lukewarm, Condition::cold}) {
    if (!ranked(results, condition).empty()) sentences.push_back(who_suffers(results, condition));
  }
  if (!sentences.empty())
    sentences.emplace_back("Each slowdown is against the single warm calls that took turns with its own.");
  for (const Fit& fit : fits_of(results)) {
    const std::string coefficient =
        fit.coefficient_ns < 1 ? fmt::format("{:.3g} ns", fit.coefficient_ns) : format_ns(fit.coefficient_ns);
    sentences.push_back(fmt::format("When warm, {} takes {} times {}, with an error of {:.0f}%.",
                                    one_line(fit.first->remarks->family), coefficient,
                                    fit.order == "(1)" ? "1" : fit.order, 100 * fit.error));
  }
  std::map<std::pair<std::string, std::string>, std::vector<const Result*>> left_out;
  for (const Result& result : results) {
    if (result.status() != status::ok)
      left_out[{std::string(result.status()), result.failure.reason}].push_back(&result);
  }
  for (const auto& [why, some] : left_out) {
    const std::string others = some.size() > 1 ? " and " + counted(some.size() - 1, "other") : "";
    sentences.push_back(fmt::format("{}: {}{}: {}", why.first == status::failed ? "Failed" : "Skipped",
                                    full_title(*some.front(), results), others, one_line(why.second)));
  }
  return sentences;
}

std::vector<std::string> notes_on_flags(std::span<const Result> results) {
  FlagNotes notes;
  for (const Result& result : results)
    notes.add({.interfere_ns = result.lukewarm}, result.doubts);  // it tells whether there is a slowdown
  return notes.lines();
}

Chart chart_of(std::span<const Result> results, const std::string& title, const MachineRecord& machine) {
  constexpr std::size_t most_shown = 20;
  std::vector<const Result*> shown = ranked(results, Condition::lukewarm);
  const std::string which =
      shown.size() > most_shown
          ? fmt::format("; the {} of {} that suffer most when lukewarm", most_shown, shown.size())
          : "";
  shown.resize(std::min(shown.size(), most_shown));
  Chart chart{.name = "bench " + title,
              .title = title,
              .subtitle = machine.cpu_model + which,
              .y = {"slowdown (times a warm call)", Unit::ratio}};
  for (const Result* const one : shown) chart.categories.push_back(full_title(*one, results));
  for (const Condition condition : {Condition::lukewarm, Condition::cold}) {
    Chart::Curve curve{std::string(name_of(condition))};
    for (std::size_t place = 0; place < shown.size(); ++place) {
      if (const Estimate slowdown = shown[place]->slowdown(condition); slowdown.known())
        curve.dots.push_back({static_cast<double>(place), slowdown});
    }
    if (!curve.dots.empty()) chart.curves.push_back(std::move(curve));
  }
  return chart;
}

}  // namespace rib::bench
