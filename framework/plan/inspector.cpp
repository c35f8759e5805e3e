#include "plan/inspector.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/units.hpp"
#include "build/launch.hpp"
#include "plan/quantity.hpp"
#include "plan/wire.hpp"
#include "platform/timer.hpp"
#include "runtime/task.hpp"

namespace rib {
namespace {

using nlohmann::json;

json value_in(const std::string& bytes) {
  const json answer = json::from_msgpack(bytes);
  if (answer.contains("skip")) throw Skip(answer["skip"].get<std::string>());
  if (answer.contains("error")) throw InputError(answer["error"].get<std::string>());
  return answer["value"];
}

}  // namespace

double hang_limit_ns() {
  const char* const text = std::getenv("RIB_HANG_LIMIT");
  try {
    return text != nullptr && *text != '\0' ? parse_duration_ns(text) : 60e9;
  } catch (const InputError& error) {
    throw InputError(fmt::format("RIB_HANG_LIMIT: {}", error.what()));
  }
}

Inspector::Inspector(const std::string& plugin, double patience_ns)
    : plugin_(plugin), patience_ns_(patience_ns) {
  const build::Launch launch(plugin);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  socket_ = FileDescriptor(ends[0], plugin);
  const FileDescriptor childs_end(ends[1], plugin);
  child_.emplace(Child::Kind::subject, [&] {
    try {
      launch.exec({std::string(runtime::inspect_task), std::to_string(ends[1])}, {&ends[1], 1});
    } catch (const std::exception& error) {
      send_message(childs_end, to_wire({{"error", error.what()}}));
    }
  });
}

std::string Inspector::ask(const std::string& question, std::string_view doing) {
  constexpr std::size_t most_answers = 4096;
  constexpr int look_ms = 100;
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
  send_message(socket_, question);
  const std::int64_t start_ns = monotonic_ns();
  const auto is_overdue = [&] { return static_cast<double>(monotonic_ns() - start_ns) > patience_ns_; };
  pollfd awaited{socket_.get(), POLLIN};
  while (poll(&awaited, 1, look_ms) <= 0 && !child_->has_ended() && !is_overdue()) {
  }
  const std::string answer = awaited.revents != 0 ? receive_message(socket_) : "";
  if (answer.empty()) {
    const bool hangs = awaited.revents == 0 && !child_->has_ended();
    const int status = child_->end();
    throw InputError(hangs ? fmt::format("hangs {}: nothing came in {}; if it is only slow, give a --timeout",
                                         doing, format_ns(patience_ns_))
                           : fmt::format("{} {}", describe_end(status), doing));
  }
  if (answers_.size() == most_answers) answers_.clear();
  return answers_[question] = answer;
}

Inspector::Contents Inspector::contents() {
  const json value = value_in(
      ask(to_wire({{"plugin", plugin_}}), "while it was loaded (in a static initialiser, or in declare)"));
  return {value["types"], {value["files"], value["allocator"]}};
}

Needs Inspector::needs(const std::string& workload, const NeedsQuery& query) {
  return value_in(ask(to_wire({{"workload", workload}, {"query", query}}), "in its needs"));
}

}  // namespace rib
