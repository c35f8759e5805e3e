#pragma once

// How types cross from one of RIB's processes to another: as MessagePack, because paths need not be the UTF-8
// that JSON text requires.

#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <string>

#include "base/files.hpp"
#include "plan/workload_type.hpp"

template <>
struct nlohmann::adl_serializer<rib::Value> {
  static void to_json(json& wire, const rib::Value& value) {
    std::visit([&](const auto& plain) { wire = plain; }, value);
  }
  static void from_json(const json& wire, rib::Value& value) {
    if (wire.is_string()) {
      value = wire.get<std::string>();
    } else if (wire.is_boolean()) {
      value = wire.get<bool>();
    } else if (wire.is_number_float()) {
      value = wire.get<double>();
    } else {
      value = wire.get<std::uint64_t>();
    }
  }
};

namespace rib {

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, type, default_value, help, choices, least, most, follows,
                                   yields_to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, name, help)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Declaration, parameters, phases, figures, library_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Needs, memory_bytes, disk_bytes, setup_ns, call_ns, interferences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NeedsQuery, values, role, seed, scratch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkloadType, name, help, declaration, plugin, iterates, is_bridged, build,
                                   folder)
// NOLINTEND

inline std::string to_wire(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(message, bytes);
  return bytes;
}

inline void send_message(const FileDescriptor& socket, const std::string& message) {
  const std::uint64_t length = message.size();
  const std::string bytes = std::string(reinterpret_cast<const char*>(&length), sizeof length) + message;
  // If the other side is gone, the wait for its answer says so.
  static_cast<void>(TEMP_FAILURE_RETRY(send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)));
}

/// Empty if the other side is gone.
inline std::string receive_message(const FileDescriptor& socket) {
  std::uint64_t length = 0;
  try {
    socket.read_up_to(sizeof length).copy(reinterpret_cast<char*>(&length), sizeof length);
    return socket.read_up_to(length);
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace rib
