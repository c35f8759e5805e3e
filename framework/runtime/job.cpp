#include "runtime/job.hpp"

#include "plan/wire.hpp"

namespace rib {

// NOLINTBEGIN: the library's macros
namespace program {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Patience, hang_ns, timeout_ns)
}
namespace counters {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, backend, names)
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stage, name, part, values, placement, title, batch_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, kind, file, ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Levelling, depth, omitted, lets_sleep)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arm, name, subject, before, accompanied, spin_ns, levelling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Protocol, sharing, batch, arms, orders, block, apart, is_long, tracing_ns,
                                   traces_one_call, sampled_calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, stages, protocol, seed, repeats, warmup, counter_passes, realtime,
                                   awake, cpus, cpus_are_stated, spare_cpus, needs_whole_subject, guests,
                                   co_runner_cpus, other_core, ticks_per_ns, step_ticks, scratch, state,
                                   layout_pool, patience)
// NOLINTEND

std::string encode_job(const Job& job) {
  nlohmann::json message = {{"job", job}, {"types", nlohmann::json::array()}};
  for (const Stage& stage : job.stages) message["types"].push_back(*stage.type);
  return to_wire(message);
}

Job decode_job(const std::string& bytes, std::size_t process, std::deque<WorkloadType>& types) {
  const nlohmann::json message = nlohmann::json::from_msgpack(bytes);
  Job job = message["job"];
  for (std::size_t i = 0; i < job.stages.size(); ++i) {
    WorkloadType& type = types.emplace_back(message["types"][i].get<WorkloadType>());
    if (job.guests.at(process).contains(type.plugin)) type.plugin = job.guests[process].at(type.plugin);
    job.stages[i].type = &type;
  }
  return job;
}

}  // namespace rib
