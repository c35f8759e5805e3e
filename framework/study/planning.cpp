#include "study/planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "machine/conditions/conditions.hpp"
#include "plan/quantity.hpp"
#include "platform/memory.hpp"
#include "run/describe.hpp"
#include "stats/counts.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

std::optional<Plan> plan_if_possible(Experiment experiment, const Resources& room) {
  const bool optional = experiment.file.source.optional;
  try {
    return make_plan(std::move(experiment), room);
  } catch (const NothingToMeasure& error) {
    if (!optional) throw;
    fmt::print(stderr, "rib: warning: going on without {}\n", error.what());
    return std::nullopt;
  }
}

void add_plot_choices(const Section& plot, ExperimentRecord& record) {
  std::vector<std::string> parameters(record.parameters.size());
  std::ranges::transform(record.parameters, parameters.begin(), &Column::name);
  std::vector<std::string> figures = {"slowdown", "ns", "ns_per_op"};
  figures.insert(figures.end(), record.figures.begin(), record.figures.end());
  std::ranges::copy(count_figures(record), std::back_inserter(figures));
  if (!plot.value("cache_marks", parse_flag, true)) record.plot["no_cache_marks"] = "true";
  for (const Setting& setting : plot.settings) {
    if (setting.key == "cache_marks") continue;
    const std::vector<std::string>& known = setting.key == "y" ? figures : parameters;
    const std::string name = name_key(setting.text());
    const auto found = std::ranges::find(known, name, name_key);
    if (found == known.end()) {
      setting.refuse(fmt::format("the experiment has no '{}'; {}", one_line(name), suggest(name, known)));
    }
    record.plot[setting.key] = *found;
  }
}

void require_distinct_figures(const Plan& plan, const ExperimentRecord& record) {
  std::set<std::string> columns;
  for (const std::vector<std::string>& names : {record.figures, count_figures(record)}) {
    for (const std::string& name : names) {
      if (columns.insert(name).second) continue;
      throw InputError(
          fmt::format("{}: the workload and the counters both give a column '{}'; rename the "
                      "workload's figure, or use another name of the event",
                      plan.experiment.file.source.name, name));
    }
  }
}

}  // namespace

double Request::patience_ns() const {
  constexpr double least_ns =
      2e9;  // a short --timeout is meant for runs, and loading a large library takes longer
  return batch.timeout_ns == never_ns ? hang_limit_ns() : std::max(batch.timeout_ns, least_ns);
}

Experiment check_file(ExperimentFile file, Request& request) {
  std::vector<Cache> caches = request.batch.cpu.caches;
  if (names_llc(file)) caches.push_back({std::string(usable_cache), conditions_for(request.batch).llc_bytes});
  return check_experiment(std::move(file), caches, request.plugins, request.patience_ns());
}

Agenda make_agenda(std::vector<Experiment> experiments, const Request& request) {
  const Cpu& cpu = request.batch.cpu;
  const fs::path scratch = nearest_existing(request.batch.scratch);
  const Resources room{cpu, available_memory_bytes(), scratch, fs::space(scratch).available};
  const MachineRecord machine = describe_machine(cpu);
  Agenda agenda;
  std::set<std::pair<std::string, std::string>> seen;
  for (Experiment& experiment : experiments) {
    std::optional<Plan> planned = plan_if_possible(std::move(experiment), room);
    if (!planned) continue;
    Plan& plan = *planned;
    if (!seen.emplace(plan.experiment.name, plan.variant).second) {
      fmt::print(stderr, "rib: warning: {} repeats an experiment of this batch, which is measured once\n",
                 plan.experiment.file.source.name);
      continue;
    }
    for (const std::string& warning : plan.counting.warnings)
      fmt::print(stderr, "rib: warning: {}: {}\n", one_line(plan.experiment.name), warning);
    ExperimentRecord& record = agenda.records.emplace_back(describe_experiment(plan, machine));
    require_distinct_figures(plan, record);
    add_plot_choices(plan.experiment.file.plot, record);
    agenda.plans.push_back(std::move(plan));
  }
  if (agenda.plans.empty()) throw InputError("no experiment can be measured on this machine");
  return agenda;
}

}  // namespace rib
