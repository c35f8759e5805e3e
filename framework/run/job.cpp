#include "run/job.hpp"

#include <nlohmann/json.hpp>

namespace rib {
namespace {

using Json = nlohmann::json;

Json encode_stage(const Stage& stage) {
  Json values = Json::array();
  for (const Value& value : stage.values)
    std::visit([&](const auto& plain) { values.push_back(plain); }, value);
  return Json::array({stage.name, stage.type->name, stage.type->plugin.native(), stage.type->build,
                      stage.placement, values});
}

Value decode_value(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_float()) return value.get<double>();
  return value.get<std::uint64_t>();
}

Stage decode_stage(const Json& fields, Registry& registry) {
  const std::string plugin = fields[2];
  if (!plugin.empty()) registry.load_plugin(plugin);
  Stage stage{fields[0], &registry.find(fields[1].get<std::string>()), {}, fields[4]};
  if (stage.type->build != fields[3]) {
    throw std::runtime_error(plugin +
                             " was rebuilt during the measurement; run again to measure the new build");
  }
  for (const Json& value : fields[5]) stage.values.push_back(decode_value(value));
  return stage;
}

}  // namespace

// MessagePack, because paths need not be the UTF-8 that JSON text requires.
std::string encode_job(const Job& job) {
  Json points = Json::array();
  for (const JobPoint& point : job.points) {
    Json stages = Json::array();
    for (const Stage& stage : point.point.stages) stages.push_back(encode_stage(stage));
    Json passes = Json::array();
    for (const counters::Pass& pass : point.counter_passes)
      passes.push_back(Json::array({pass.backend, pass.names}));
    points.push_back(Json::array({point.position, stages, point.seed, point.repeats, point.warmup,
                                  point.co_runner_cpus, passes, point.realtime}));
  }
  std::string bytes;
  Json::to_msgpack(Json::array({job.cpu, job.ticks_per_ns, job.slice_ns, job.scratch.native(), job.state,
                                points, job.other_core ? Json(*job.other_core) : Json()}),
                   bytes);
  return bytes;
}

Job decode_job(const std::string& bytes, Registry& registry) {
  const Json fields = Json::from_msgpack(bytes);
  Job job{fields[0], fields[1], fields[2], fields[3].get<std::string>(), fields[4]};
  if (!fields[6].is_null()) job.other_core = fields[6].get<int>();
  for (const Json& entry : fields[5]) {
    JobPoint& point = job.points.emplace_back(JobPoint{entry[0], {}, entry[2], entry[3], entry[4], entry[5]});
    for (const Json& stage : entry[1]) point.point.stages.push_back(decode_stage(stage, registry));
    for (const Json& pass : entry[6]) point.counter_passes.push_back({pass[0], pass[1]});
    point.realtime = entry[7];
  }
  return job;
}

}  // namespace rib
