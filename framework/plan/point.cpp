#include "plan/point.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rib {

Stage stage_of(const WorkloadType& type, const std::map<std::string, Value>& given) {
  Stage stage{"measure", Part::measured, &type};
  for (const Parameter& parameter : type.declaration.parameters) {
    const auto value = given.find(given.contains(parameter.name) ? parameter.name : parameter.follows);
    stage.values.push_back(value != given.end() ? value->second : parameter.default_value);
  }
  return stage;
}

const WorkloadType* host_of(std::span<const Stage> stages, const Protocol& protocol, std::size_t process) {
  for (const bool interferes : {false, true}) {
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if (stages[i].interferes() == interferes && !stages[i].type->plugin.empty() &&
          (interferes || protocol.process_of(i) == process))
        return stages[i].type;
    }
  }
  return nullptr;
}

void Point::add_interferer(Stage stage) {
  const auto before = std::ranges::count_if(stages, &Stage::interferes);
  stage.name = fmt::format("interfere{}", before + 1);
  stage.part = Part::interferer;
  stage.placement = interleaved;
  stages.insert(std::ranges::find(stages, Part::baseline, &Stage::part), std::move(stage));
}

}  // namespace rib
