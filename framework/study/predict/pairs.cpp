#include "study/predict/pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "report/sheet.hpp"
#include "stats/flags.hpp"
#include "study/sensitivity/response.hpp"

namespace rib::prediction {
namespace {

bool has_several_machines(std::span<const Pair> pairs) {
  return std::ranges::any_of(pairs, [&](const Pair& pair) { return pair.machine != pairs.front().machine; });
}

std::string sentence_for(const Pair& pair, bool names_machine) {
  const auto& [slowdown, resource, flags] = pair.prediction;
  std::string text =
      fmt::format("{} beside {}{}", pair.victim, pair.neighbour, names_machine ? " on " + pair.machine : "");
  if (!slowdown.known()) return one_line(fmt::format("There is no prediction for {}: {}", text, pair.reason));
  text += (pair.is_measured ? " takes " : " should take ") + in_times(slowdown, "as long");
  if (!resource.empty())
    text += (pair.is_measured ? ", and the resource that should cost most is "
                              : ", and the resource that costs most is ") +
            resource;
  if (pair.measured.known() && !pair.is_measured)
    text += fmt::format("; it was measured at {:.2f}", pair.measured.value);
  if (!flags.empty()) text += "; flagged " + join(flags, ", ");
  return one_line(text + ".");
}

}  // namespace

std::string victim_name(const std::string& name, const std::string& phase) {
  return phase.empty() ? name : name + " (" + phase + ")";
}

std::string in_times(const Estimate& slowdown, std::string_view what) {
  return fmt::format("{:.2f} times {}", slowdown.value, what) +
         (slowdown.has_interval() ? fmt::format(" ({:.2f} to {:.2f})", slowdown.low, slowdown.high) : "");
}

// People get what the neighbour touches only from the columns for programs, so that a row fits a terminal.
Table table_of(std::span<const Pair> pairs, bool for_people) {
  using Unit = Column::Unit;
  const PerResource<Field> amounts = {
      Field{"data_bytes", "", Unit::bytes}, {"code_bytes", "", Unit::bytes}, {"tlb_pages"}, {"branches"}};
  const Field machine{"machine", has_several_machines(pairs) ? "machine" : ""};
  Sheet sheet(for_people);
  for (const Pair& pair : pairs) {
    const Estimate& slowdown = pair.prediction.slowdown;
    sheet.begin_row();
    sheet.add({"victim", "victim"}, pair.victim);
    sheet.add({"neighbour", "neighbour"}, pair.neighbour);
    const bool is_of_programs = !pair.placement.empty();
    if (is_of_programs && for_people) sheet.add({"", "placement"}, pair.placement);
    sheet.add({"predicted", is_of_programs ? "CPU time" : "slowdown", Unit::ratio}, slowdown, "interval");
    sheet.add({"measured", pair.is_measured ? "" : "measured", Unit::ratio}, pair.measured, "");
    const double error = pair.is_measured ? unknown : slowdown.value / pair.measured.value - 1;
    sheet.add({"error", "error", Unit::ratio},
              for_people && std::isfinite(error) ? fmt::format("{:+.1f}%", 100 * error) : number_cell(error));
    for (std::size_t r = 0; r < resources.size(); ++r)
      sheet.add(amounts[r],
                std::isfinite(pair.amounts[r]) ? Cell(static_cast<std::int64_t>(pair.amounts[r])) : Cell());
    sheet.add({"neighbour_ns", "", Unit::ns}, number_cell(pair.neighbour_ns));
    const Cell basis = slowdown.known() ? text_cell(pair.is_measured ? "measured" : "inferred") : Cell();
    if (for_people && is_of_programs)
      sheet.add({"", "wall time", Unit::ratio}, pair.wall_slowdown, "interval");
    if (for_people && !is_of_programs) sheet.add({"", "basis"}, basis);
    if (for_people) sheet.add({"", "resource"}, text_cell(pair.prediction.resource));
    sheet.add({"flags", "flags"}, join(pair.prediction.flags, " "));
    sheet.add({"reason", "reason"}, text_cell(pair.reason));
    sheet.add(Field{"resource"}, text_cell(pair.prediction.resource));
    sheet.add(machine, pair.machine);
    sheet.add({"interfere_ns", "", Unit::ns}, number_cell(pair.interfere_ns));
    sheet.add(Field{"basis"}, basis);
    if (!is_of_programs) continue;
    sheet.add(Field{"placement"}, pair.placement);
    sheet.add({"wall_slowdown", "", Unit::ratio}, pair.wall_slowdown);
  }
  return std::move(sheet).finish();
}

std::vector<std::string> describe(std::span<const Pair> pairs) {
  constexpr std::size_t most_told = 4;
  std::vector<const Pair*> order;
  for (const Pair& pair : pairs) order.push_back(&pair);
  std::ranges::stable_sort(order, std::greater(),
                           [](const Pair* pair) { return std::fmax(pair->prediction.slowdown.value, 0); });
  std::vector<std::string> sentences;
  if (pairs.size() > most_told) {
    const auto measured =
        std::ranges::count_if(pairs, [](const Pair& pair) { return pair.measured.known(); });
    const auto slowed = std::ranges::count_if(
        pairs, [](const Pair& pair) { return pair.prediction.slowdown.value > notable_slowdown; });
    sentences.push_back(fmt::format(
        "Of {} pairs, {} measured, and {} should slow down by over 10%. These suffer most:", pairs.size(),
        measured == 1 ? "1 was" : fmt::format("{} were", measured), slowed));
    order.resize(most_told - 1);
  }
  for (const Pair* const pair : order) sentences.push_back(sentence_for(*pair, has_several_machines(pairs)));
  return sentences;
}

std::vector<Chart> charts_of(std::span<const Pair> pairs) {
  struct Places {
    std::map<std::string, std::size_t> victims;
    std::map<std::string, std::size_t> neighbours;
    Chart chart;
  };
  std::map<std::string, Places> machines;
  for (const Pair& pair : pairs) {
    if (!pair.prediction.slowdown.known()) continue;
    auto& [victims, neighbours, chart] = machines[pair.machine];
    const std::size_t row = victims.try_emplace(pair.victim, victims.size()).first->second;
    const std::size_t column = neighbours.try_emplace(pair.neighbour, neighbours.size()).first->second;
    if (row == chart.grid.size()) chart.grid.push_back({pair.victim});
    if (column == chart.categories.size()) chart.categories.push_back(pair.neighbour);
    chart.grid[row].values.resize(neighbours.size(), unknown);
    chart.grid[row].values[column] = pair.prediction.slowdown.value;
  }
  std::vector<Chart> charts;
  for (auto& [machine, places] : machines) {
    if (places.victims.size() * places.neighbours.size() < 2) continue;
    Chart& chart = charts.emplace_back(std::move(places.chart));
    chart.name = "predict";
    chart.title = "How many times as long each victim should take";
    chart.subtitle = "On " + machine;
    chart.x.label = "neighbour";
    chart.y.label = "victim";
  }
  return charts;
}

Findings findings_of(std::span<const Pair> pairs) {
  FlagNotes notes;
  for (const Pair& pair : pairs) notes.add({}, pair.prediction.flags, Topic::prediction);
  return {
      .answers = {{"", describe(pairs), table_of(pairs, false), table_of(pairs, true), 0, charts_of(pairs)}},
      .notes = notes.lines()};
}

}  // namespace rib::prediction
