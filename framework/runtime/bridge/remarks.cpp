#include "runtime/bridge/remarks.hpp"

#include <nlohmann/json.hpp>

namespace rib::bridge {

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remarks::Counter, name, value, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remarks, family, family_index, time_unit, iterations, repetitions, label,
                                   counters, complexity, complexity_n, own_term, context)
// NOLINTEND

std::string encode_remarks(const Remarks& remarks) {
  std::string bytes;
  nlohmann::json::to_msgpack(remarks, bytes);
  return bytes;
}

Remarks decode_remarks(const std::string& bytes) { return nlohmann::json::from_msgpack(bytes); }

}  // namespace rib::bridge
