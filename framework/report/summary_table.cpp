#include "report/summary_table.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.hpp"
#include "report/point_columns.hpp"
#include "report/profile_report.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;

/// The SDK asks workloads to put the unit into a figure's name.
Unit unit_of_figure(std::string_view name) {
  return name.ends_with("_ns") || name.ends_with("_ns_per_turn") ? Unit::ns
         : name.ends_with("_bytes")                              ? Unit::bytes
                                                                 : Unit::none;
}

/// "perf-user: cycles, instructions; perf-read: page-faults", pass by pass.
std::string describe_passes(const ExperimentRecord& experiment) {
  std::map<std::int64_t, std::string> passes;
  for (const CounterRecord& counter : experiment.counters) {
    if (counter.pass == 0) continue;
    std::string& text = passes[counter.pass];
    text += (text.empty() ? counter.backend + ": " : ", ") + counter.name;
  }
  std::string all;
  for (const auto& [pass, text] : passes) all += (all.empty() ? "" : "; ") + text;
  return all;
}

Cell backend_cell(const ExperimentRecord& experiment) {
  std::vector<std::string> backends;
  for (const CounterRecord& counter : experiment.counters) {
    if (counter.pass != 0 && std::ranges::count(backends, counter.backend) == 0)
      backends.push_back(counter.backend);
  }
  return text_cell(join(backends, " "));
}

/// How much of a figure people are shown. Each counter has four, which would make a table too wide.
enum class Shown { nothing, value, interval };

Shown shown_of(const ExperimentRecord& experiment, const std::string& figure, bool has_operations) {
  for (const CounterRecord& counter : experiment.counters) {
    if (figure == counter.name + "_bracket") return Shown::nothing;
    if (figure == counter.name + "_baseline") return Shown::value;
    if (figure == counter.name + "_per_op") return has_operations ? Shown::value : Shown::nothing;
  }
  if (std::ranges::count(experiment.figures, "read_p50_ns") > 0)  // `files` has ten
    return figure == "mib_per_s" ? Shown::interval : Shown::value;
  // Of a command's own figures, the others only say how it was run.
  if (std::ranges::count(experiment.figures, "lost_ns_per_turn") == 0) return Shown::interval;
  if (figure == "idle_ns_per_turn") return Shown::value;
  const bool is_minor = figure == "interferences" || figure == "turns" || figure == "runnable_threads" ||
                        figure == "peak_bytes" || figure == "busy_cpus";
  return is_minor ? Shown::nothing : Shown::interval;
}

/// What a whole table shows or leaves out.
struct Showing {
  bool slowdown = false;
  bool operations = false;
  bool counters = false;
  bool realtime = false;
};

void describe_row(Sheet& sheet, const ExperimentRecord& experiment, const PointSummary& row,
                  const Showing& showing) {
  const bool for_people = sheet.is_for_people();
  const auto unless_hidden = [&](bool is_hidden, double value) {
    return for_people && is_hidden ? Cell() : number_cell(value);
  };
  begin_point(sheet, experiment, row.phase, row.parameters);
  sheet.add(Field{"status"}, row.status);
  sheet.add(Field{"reason"}, text_cell(row.reason));
  sheet.add({"runs", "runs"}, std::ssize(row.runs));
  sheet.add(Field{"samples"}, row.samples);
  sheet.add({"ns", "time", Unit::ns}, row.ns, showing.slowdown ? "" : "95% interval");
  sheet.add({"ns_per_op", "per op", Unit::ns}, unless_hidden(!showing.operations, row.ns_per_op.value));
  sheet.add({"baseline_ns", "baseline", Unit::ns}, number_cell(row.baseline_ns.value));
  sheet.add({"slowdown", "slowdown", Unit::ratio}, row.slowdown);
  sheet.add({"idle_slowdown", "idle", Unit::ratio}, number_cell(row.idle_slowdown.value));
  sheet.add(Field{"interfere_ns"}, number_cell(row.interfere_ns.value));
  sheet.add(Field{"flags"}, join(row.flags, " "));
  const bool is_plain = !row.has(flag::skewed);
  sheet.add({"mean_ns", "mean", Unit::ns}, for_people && is_plain ? Estimate() : row.mean_ns, "");
  sheet.add({"p99_ns", "p99", Unit::ns}, unless_hidden(is_plain, row.p99_ns));
  for (std::size_t i = 0; i < experiment.figures.size(); ++i) {
    const std::string& name = experiment.figures[i];
    const Shown shown = shown_of(experiment, name, showing.operations);
    sheet.add({name, shown == Shown::nothing ? "" : name, unit_of_figure(name)},
              i < row.figures.size() ? row.figures[i] : Estimate(),
              shown == Shown::interval ? "95% interval" : "");
  }
  if (showing.counters) sheet.add(Field{"counter_backend"}, backend_cell(experiment));
  if (showing.realtime) sheet.add(Field{"realtime"}, experiment.realtime);
  if (for_people)
    sheet.add({"", "notes"},
              row.status == status::ok ? join(doubts_of(row), " ") : row.status + ": " + row.reason);
}

}  // namespace

Table summary_table(std::span<const ExperimentSummary> summaries, std::span<const ProfileSummary> profiles) {
  std::vector<ExperimentRecord> experiments(summaries.size());
  std::ranges::transform(summaries, experiments.begin(), &ExperimentSummary::experiment);
  const Showing showing{.counters = std::ranges::any_of(
                            experiments, [](const ExperimentRecord& one) { return !one.counters.empty(); }),
                        .realtime = std::ranges::any_of(experiments, &ExperimentRecord::realtime)};
  Sheet sheet(false);
  if (!summaries.empty() || profiles.empty()) {
    describe_row(sheet, {.parameters = all_parameters(experiments), .figures = all_figures(experiments)}, {},
                 showing);
    sheet.discard_row();
  }
  for (const ExperimentSummary& summary : summaries) {
    for (const PointSummary& row : summary.rows) describe_row(sheet, summary.experiment, row, showing);
  }
  describe_profiles(sheet, profiles);
  return std::move(sheet).finish();
}

Table readable_summary(const ExperimentSummary& summary) {
  const ExperimentRecord& experiment = summary.experiment;
  const Showing showing{.slowdown = std::ranges::any_of(
                            summary.rows, [](const PointSummary& row) { return row.slowdown.known(); }),
                        .operations = summary.has_operations()};
  std::vector<std::string> caption = {title_of(experiment)};
  if (!experiment.purpose.empty()) caption.push_back(experiment.purpose);
  if (experiment.realtime) caption.emplace_back("priority: real-time");
  if (experiment.awake) caption.emplace_back("vector units: kept awake");
  if (experiment.cpus > 1) caption.push_back(fmt::format("cpus: {}", experiment.cpus));
  if (const std::string passes = describe_passes(experiment); !passes.empty())
    caption.push_back("counted by " + passes);

  Sheet sheet(true);
  for (const PointSummary& row : summary.rows) describe_row(sheet, experiment, row, showing);
  return std::move(sheet).finish(caption, experiment.parameters.size() + 2);  // with the phase and the runs
}

std::string title_of(const ExperimentRecord& experiment) {
  return fmt::format("{} on {}, variant {}", experiment.name, experiment.machine.name, experiment.variant);
}

std::vector<std::string> flag_notes(std::span<const ExperimentSummary> summaries, bool for_people) {
  FlagNotes notes;
  for (const ExperimentSummary& summary : summaries) {
    for (const PointSummary& row : summary.rows) notes.add(row, for_people ? doubts_of(row) : row.flags);
  }
  return notes.lines();
}

Table answers_table(std::span<const AnswerRecord> answers) {
  Sheet sheet(false);
  const auto begin = [&](const AnswerRecord& answer) {
    sheet.begin_row();
    sheet.add(Field{"study"}, answer.study);
    sheet.add(Field{"subject"}, answer.subject);
    sheet.add(Field{"machine"}, answer.machine.name);
    sheet.add(Field{"started"}, answer.started);
    sheet.add(Field{"answer"}, join(answer.sentences, "\n"));
  };
  begin({});
  sheet.discard_row();
  for (const AnswerRecord& answer : answers) {
    if (answer.rows.empty()) begin(answer);
    for (const Row& row : answer.rows) {
      begin(answer);
      for (std::size_t c = 0; c < row.size(); ++c) sheet.add(answer.columns[c], row[c]);
    }
  }
  return std::move(sheet).finish();
}

std::string title_of(const AnswerRecord& answer) {
  return fmt::format("rib {} of {}, on {} at {}", answer.study, answer.subject, answer.machine.name,
                     answer.started);
}

}  // namespace rib
