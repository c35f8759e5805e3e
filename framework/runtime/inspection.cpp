// The side of an Inspector that runs in the plug-in's process.

#include <unistd.h>

#include <cstdio>

#include "plan/wire.hpp"
#include "runtime/bridge/loading.hpp"
#include "runtime/task.hpp"

namespace rib::runtime {
namespace {

using nlohmann::json;

json answer_to(const json& question, std::vector<WorkloadType>& types) {
  try {
    if (question.contains("plugin")) {
      types = load_types(question["plugin"]);
      return {
          {"value",
           {{"types", types}, {"files", bridge::loaded_files()}, {"allocator", bridge::allocator_file()}}}};
    }
    const auto type = std::ranges::find(types, question["workload"].get<std::string>(), &WorkloadType::name);
    return {{"value", type->needs(question["query"])}};
  } catch (const Skip& skip) {
    return {{"skip", skip.what()}};
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  } catch (...) {
    return {{"error", "threw something that is not a std::exception"}};
  }
}

}  // namespace

int inspect(int socket_fd) {
  const FileDescriptor socket(socket_fd, "the supervisor");
  std::vector<WorkloadType> types;
  for (std::string question; !(question = receive_message(socket)).empty();) {
    const std::string answer = to_wire(answer_to(json::from_msgpack(question), types));
    std::fflush(nullptr);
    send_message(socket, answer);
  }
  _exit(0);
}

}  // namespace rib::runtime
