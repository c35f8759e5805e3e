#include "study/sensitivity/sensitivity.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/experiment_charts.hpp"
#include "report/summary_table.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;

Table curves_table(const Ladder& ladder, const Response& response, const std::string& title,
                   FlagNotes& notes) {
  Sheet sheet(true);
  const auto add = [&](std::string_view trashing, const std::string& amount, const Rung& rung) {
    sheet.begin_row();
    sheet.add({"", "trashing"}, std::string(trashing));
    sheet.add({"", "amount", Unit::bytes}, amount);
    const std::vector<std::string> doubts = ladder.describe_rung(sheet, rung);
    sheet.add({"", "notes"}, join(doubts, " "));
    notes.add(rung.row, doubts);
  };
  for (std::size_t r = 0; r < resources.size(); ++r) {
    for (const Rung& rung : response.rungs[r])
      add(resources[r].name, format_amount(resources[r], rung.amount), rung);
  }
  for (const auto& [condition, rungs] : response.conditions) {
    for (const Rung& rung : rungs) add("all", std::string(name_of(condition)), rung);
  }
  return std::move(sheet).finish({"Sensitivity of " + title});
}

// Branches have no size in bytes, so they get a picture of their own.
std::vector<Chart> curve_charts(const Ladder& ladder, const Response& response, const std::string& title,
                                const MachineRecord& machine) {
  const auto curve = [&](std::size_t resource, std::int64_t scale) {
    Chart::Curve made{std::string(resources[resource].name)};
    for (const Rung& rung : response.rungs[resource])
      made.dots.emplace_back(ladder.dot_of(rung)).x *= static_cast<double>(scale);
    return made;
  };
  return {
      {.name = "sensitivity " + title,
       .title = "Sensitivity of " + title,
       .subtitle = machine.cpu_model,
       .x = {"trashed (TLB: the pages' extent)", Unit::bytes},
       .y = ladder.axis(),
       .legend = "trashing",
       .curves = {curve(data_resource, 1), curve(code_resource, 1), curve(tlb_resource, machine.page_bytes)},
       .marks = cache_marks(machine)},
      {.name = "sensitivity " + title + " branches",
       .title = "Sensitivity of " + title + " to branch trashing",
       .subtitle = machine.cpu_model,
       .x = {"random branches"},
       .y = ladder.axis(),
       .curves = {curve(branch_resource, 1)}}};
}

}  // namespace

SensitivityStudy::SensitivityStudy(Lab& lab, std::vector<Subject> subjects,
                                   std::optional<std::uint64_t> up_to_bytes)
    : lab_(lab) {
  const auto make = kind_of(subjects) == Subject::Kind::program ? ladder_of_program : ladder_of_function;
  const PerResource<Reach> reaches =
      reaches_for(lab.conditions(), static_cast<std::uint64_t>(lab.machine().page_bytes), up_to_bytes);
  for (Subject& subject : subjects) ladders_.push_back(make(lab, std::move(subject), reaches));
}

void SensitivityStudy::ask() {
  for (bool wants_more = true; std::exchange(wants_more, false);) {
    lab_.measure();
    for (const auto& ladder : ladders_) wants_more |= ladder->climb();
  }
  for (const auto& ladder : ladders_) ladder->find_causes();
}

Findings SensitivityStudy::answer() {
  Findings findings;
  FlagNotes notes;
  std::vector<Lab::Handle> points;
  for (const auto& ladder : ladders_) {
    std::ranges::copy(ladder->points(), std::back_inserter(points));
    const Failure failure = ladder->failure();
    findings.status |= failure.kind == Failure::Kind::failed ? 1 : 0;
    for (std::size_t phase = 0; phase < ladder->subject().stage.type->phases().size(); ++phase) {
      const std::string title = ladder->subject().title(phase);
      const Response response = ladder->response(phase);
      if (const std::string obstacle = ladder->obstacle(response, failure); !obstacle.empty()) {
        findings.notes.push_back(fmt::format("rib: no verdict on {}: {}", title, obstacle));
        findings.status = 1;
        continue;
      }
      Sheet row(false);
      row.begin_row();
      row.add(Field{"warm_ns"}, number_cell(response.warm_ns));
      std::vector<std::string> sentences = ladder->conclude(response, phase, row);
      findings.answers.push_back({title, std::move(sentences), std::move(row).finish(),
                                  curves_table(*ladder, response, title, notes), 0,
                                  curve_charts(*ladder, response, title, lab_.machine())});
    }
  }
  findings.rows = summary_table(lab_.summaries(points));
  std::ranges::move(notes.lines(), std::back_inserter(findings.notes));
  return findings;
}

}  // namespace rib
