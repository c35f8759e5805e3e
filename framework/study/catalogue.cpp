#include "study/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <rib/keep.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "counters/test_count.hpp"
#include "plan/axis.hpp"
#include "plan/experiment_file.hpp"
#include "plan/registry.hpp"
#include "plan/sources.hpp"
#include "platform/affinity.hpp"
#include "platform/scheduling.hpp"
#include "run/describe.hpp"

namespace rib {
namespace {

std::string type_of(const Parameter& parameter) {
  constexpr std::array names = {"size", "count", "number",     "true or false",
                                "",     "text",  "input file", "output file"};
  if (parameter.type == Parameter::Type::choice) return join(parameter.choices, ", ");
  std::string type = names.at(static_cast<std::size_t>(parameter.type));
  if (parameter.least > 0) type += " from " + format_value(parameter, parameter.least);
  if (parameter.most < Parameter().most) type += " up to " + format_value(parameter, parameter.most);
  return type;
}

}  // namespace

void list_workloads(std::span<const std::string> plugins, Format format) {
  Registry registry;
  registry.load_shipped_plugins();
  for (const std::string& plugin : plugins) registry.load_plugin(typed_path("", plugin));
  std::vector<WorkloadType> types(registry.types().begin(), registry.types().end());
  std::ranges::sort(types, {}, &WorkloadType::name);

  Table all{{{"workload"}, {"description"}, {"phases"}, {"parameter"}, {"type"}, {"default"}, {"help"}}};
  for (const WorkloadType& type : types) {
    const Declaration& declared = type.declaration;
    const std::string description = type.help;
    Table own{{{"parameter"}, {"type"}, {"default"}, {"help"}}, {}, {type.name, description}};
    if (!declared.phases.empty()) own.caption.push_back("Phases: " + join(declared.phases, ", "));
    for (const Figure& figure : declared.figures)
      own.caption.push_back(fmt::format("Reports {}: {}", figure.name, figure.help));
    const Row start = {type.name, description, join(type.phases(), " ")};
    for (const Parameter& parameter : declared.parameters) {
      const std::string usual = format_value(parameter, parameter.default_value);
      own.rows.push_back(
          {parameter.name, type_of(parameter),
           parameter.follows.empty() ? usual : fmt::format("{}, else {}", parameter.follows, usual),
           parameter.help});
      Row& row = all.rows.emplace_back(start);
      row.insert(row.end(), {parameter.name, type_of(parameter), cell_of(parameter, parameter.default_value),
                             parameter.help});
    }
    if (declared.parameters.empty()) {
      own.columns.clear();
      all.rows.emplace_back(start).resize(all.columns.size());
    }
    if (!is_for_people(format)) continue;
    write_table(std::cout, own, format);
    if (!own.rows.empty()) std::cout << '\n';
  }
  if (!is_for_people(format)) write_table(std::cout, all, format);
}

void list_experiments(Format format) {
  Table table{{{"experiment"}, {"workload"}, {"purpose"}}};
  for (Source& source : shipped_sources()) {
    const ExperimentFile file = parse_experiment_file(std::move(source));
    table.rows.push_back({file.source.name, join(file.measure.find("workload")->texts(), ", "),
                          file.top.find("purpose")->text()});
  }
  write_table(std::cout, table, format);
}

void list_counters(int cpu, Format format) {
  const VisitToCpu visit(cpu);
  Table table{{{"counter"}, {"kind"}, {"backend"}, {"description"}}};
  for (const counters::WorkingEvent& event : counters::working_events())
    table.rows.push_back({event.name, event.kind, name_of(event.backend), event.description});
  write_table(std::cout, table, format);
  for (const char* const name : {"instructions", "context-switches"}) {
    try {
      keep(counters::TestCount().of(counters::find_event(name)));
    } catch (const counters::Unavailable& error) {
      std::cerr << "Events are missing from this list; for one, rib " << error.what() << ".\n";
    }
  }
}

}  // namespace rib
