#include "study/predict/portrait.hpp"

#include "base/errors.hpp"
#include "stats/json.hpp"

namespace rib {

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Disturbance, losses, errors, ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Estimate, value, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasuredPair, phase, neighbour, neighbour_key, slowdown, interfere_ns,
                                   flags)
// Stores know two members by other names.
void to_json(nlohmann::json& json, const Observation& one) {
  json = {{"imprint", one.disturbance}, {"slowdown", one.slowdown}, {"only_waits", one.only_waits}};
}
void from_json(const nlohmann::json& json, Observation& one) {
  one = {json.at("imprint"), json.at("slowdown"), json.at("only_waits")};
}
void to_json(nlohmann::json& json, const VictimModel& one) {
  json = {{"phase", one.phase},
          {"lessons", one.observations},
          {"error_share", one.error_share},
          {"is_near_floor", one.is_near_floor},
          {"is_from_one_run", one.is_from_one_run}};
}
void from_json(const nlohmann::json& json, VictimModel& one) {
  one = {json.at("phase"), json.at("lessons"), json.at("error_share"), json.at("is_near_floor"),
         json.at("is_from_one_run")};
}
void to_json(nlohmann::json& json, const Portrait& one) {
  json = {{"name", one.name},
          {"key", one.key},
          {"awake", one.awake},
          {"workloads", one.workloads},
          {"code_lines", one.code_lines},
          {"generated_lines", one.generated_lines},
          {"as_victim", one.as_victim},
          {"as_neighbour", one.as_neighbour},
          {"amounts", one.amounts},
          {"warm_ns", one.warm_ns},
          {"measured", one.measured}};
}
// Older stores have no warm time, and no measured pairs.
void from_json(const nlohmann::json& json, Portrait& one) {
  one = {json.at("name"),
         json.at("key"),
         json.at("awake"),
         json.at("workloads"),
         json.at("code_lines"),
         json.at("generated_lines"),
         json.at("as_victim"),
         json.at("as_neighbour"),
         json.at("amounts").get<PerResource<double>>(),
         json.value("warm_ns", unknown),
         json.value("measured", std::vector<MeasuredPair>())};
}
// NOLINTEND

std::string encode_portraits(const std::vector<Portrait>& portraits) { return to_stored(portraits); }

std::vector<Portrait> decode_portraits(const std::string& text) {
  try {
    return from_stored<std::vector<Portrait>>(text);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(std::string("what the store holds of a workload cannot be read: ") + error.what());
  }
}

}  // namespace rib
