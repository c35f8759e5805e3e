#include "program/copy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/process.hpp"
#include "base/text.hpp"
#include "platform/timer.hpp"
#include "program/keeper.hpp"

namespace rib::program {
namespace {

/// The path of a Unix socket holds 107 bytes, and the program needs some of them for a name.
constexpr std::size_t longest_scratch_path = 64;

/// It has a process group of its own and hears no signal, so only its worker's end ends it.
pid_t start_keeper(const FileDescriptor& socket, const FileDescriptor& brief) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, brief.get(), brief_fd);
  posix_spawn_file_actions_addclosefrom_np(&actions, brief_fd + 1);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const std::vector<std::string> command = {"program-keeper", std::string(keeper_command)};
  pid_t keeper = 0;
  // A worker may be a user's executable, but its warden is always rib.
  const std::string program = "/proc/" + std::to_string(getppid()) + "/exe";
  const int error =
      posix_spawn(&keeper, program.c_str(), &actions, &attributes, argument_vector(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a program's keeper");
  return keeper;
}

}  // namespace

Copy::Copy(const Stage& stage, detail::Host& host, const std::string& name, Patience patience)
    : stage_(stage.name) {
  const std::filesystem::path folder = host.scratch();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  socket_ = {ends[0], "the socket to a keeper"};
  const FileDescriptor keepers_end(ends[1], "the socket to a worker");
  const auto brief = FileDescriptor::in_memory("brief");
  keeper_ = start_keeper(keepers_end, brief);

  // The keeper works in `folder`, which gives that a short path. It reads its brief at the first order.
  const std::string scratch = std::filesystem::canonical(folder) / name;
  const bool is_short = folder.parent_path().native().size() + 16 <= longest_scratch_path;
  invocation_ = invocation_of(*stage.type, stage.values,
                              is_short ? scratch : fmt::format("/proc/{}/cwd/{}", keeper_, name));
  brief.write_all(
      encode_brief({invocation_, scratch, host.other_core().value_or(-1), patience.hang_ns,
                    patience.timeout_ns, static_cast<double>(monotonic_ns()) + patience.timeout_ns}));
}

Copy::~Copy() {
  try {
    if (is_prepared_) finish();
  } catch (const std::exception&) {  // the run is being given up, and the first reason is the one to tell
  }
  shutdown(socket_.get(), SHUT_RDWR);
  TEMP_FAILURE_RETRY(waitpid(keeper_, nullptr, 0));
}

void Copy::prepare(bool is_trial) {
  is_prepared_ = true;
  give({is_trial ? Order::Kind::prepare_trial : Order::Kind::prepare});
}

std::vector<std::string> Copy::finish() {
  is_prepared_ = false;
  return split(give({Order::Kind::finish}), '\0');
}

std::string_view Copy::give(Order order) {
  send(socket_.get(), &order, sizeof order, MSG_NOSIGNAL);
  const ssize_t bytes = TEMP_FAILURE_RETRY(recv(socket_.get(), buffer_.data(), buffer_.size(), 0));
  Reply reply;
  if (bytes < static_cast<ssize_t>(sizeof reply)) throw failure("the program's keeper was killed");
  std::memcpy(&reply, buffer_.data(), sizeof reply);
  const std::string_view text(buffer_.data() + sizeof reply, static_cast<std::size_t>(bytes) - sizeof reply);
  if (reply.has_failed) throw failure(text);
  progress_ = reply.progress;
  return text;
}

}  // namespace rib::program
