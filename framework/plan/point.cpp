#include "plan/point.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.hpp"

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

std::uint64_t Point::key() const {
  Hash hash;
  for (const Stage& stage : stages) {
    hash.add(stage.name).add(stage.type->name).add(stage.placement);
    if (stage.batch_ns > 0) hash.add(stage.batch_ns);
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      hash.add(stage.written.contains(i)
                   ? stage.written.at(i)
                   : std::visit([](const auto& value) { return fmt::format("{}", value); }, stage.values[i]));
    }
  }
  for (const Arm& arm : protocol ? protocol->arms : std::vector<Arm>()) {
    hash.add(fmt::format("{} {} {} {} {} {}", arm.name, arm.subject, static_cast<int>(arm.before),
                         arm.accompanied, arm.spin_ns, static_cast<int>(arm.levelling.depth)));
  }
  for (const Contrast& contrast : protocol ? protocol->contrasts : std::vector<Contrast>())
    hash.add(contrast.numerator).add(contrast.denominator).add(static_cast<std::uint64_t>(contrast.kind));
  if (protocol && protocol->is_long) hash.add("long");
  if (protocol && protocol->sharing != Sharing::none)
    hash.add(static_cast<std::uint64_t>(protocol->sharing)).add(protocol->batch);
  return hash.value();
}

}  // namespace rib
