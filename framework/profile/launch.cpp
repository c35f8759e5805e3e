#include "profile/launch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace rib::profile {
namespace {

/// What a signal did when rib started.
struct Inherited {
  explicit Inherited(int signal) : number(signal) { sigaction(number, nullptr, &action); }

  int number;
  struct sigaction action {};
};

/// The signals that rib sets for itself. They are read before `main`, and the program gets them back.
const std::array inherited_signals = {Inherited(SIGCHLD), Inherited(SIGXFSZ)};

}  // namespace

std::string path_for_others(const FileDescriptor& file) {
  return fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").native(), file.get());
}

Preload::Preload(const std::string& file_name)
    : name_(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "plugins" / file_name) {
  if (access(name_.c_str(), R_OK) != 0)
    throw_errno("this command needs its library; build or install RIB again. " + name_);
  // LD_PRELOAD has no way to quote these.
  if (name_.find_first_of(" :$") == std::string::npos) return;
  file_ = FileDescriptor::open(name_, O_RDONLY);
  name_ = path_for_others(file_);
}

std::vector<std::string> Preload::environment(const std::string& variable) const {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LD_PRELOAD=") && !text.starts_with(variable.substr(0, variable.find('=') + 1)))
      entries.emplace_back(text);
  }
  const char* const others = std::getenv("LD_PRELOAD");
  entries.push_back(
      fmt::format("LD_PRELOAD={}{}{}", name_, others != nullptr ? ":" : "", others != nullptr ? others : ""));
  entries.push_back(variable);
  return entries;
}

Ending launch(const std::filesystem::path& program, const std::vector<std::string>& command,
              const std::vector<std::string>& environment) {
  const std::vector<char*> arguments = argument_vector(command);
  const std::vector<char*> variables = argument_vector(environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  const FileDescriptor errors(ends[0], "a pipe");
  FileDescriptor childs_end(ends[1], "a pipe");

  sigset_t awaited;
  sigset_t mask;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM})
    sigaddset(&awaited, number);
  sigprocmask(SIG_BLOCK, &awaited, &mask);
  std::signal(SIGCHLD, SIG_DFL);  // if inherited as ignored, no status is kept

  Ending ending{.started = tick()};
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start " + command[0]);
  if (child == 0) {
    for (const Inherited& signal : inherited_signals) sigaction(signal.number, &signal.action, nullptr);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execvpe(program.c_str(), arguments.data(), variables.data());  // which gives a bare script to the shell
    const auto error = static_cast<char>(errno);
    _exit(write(childs_end.get(), &error, 1) == 1 ? 127 : 126);
  }
  childs_end = FileDescriptor();
  const std::string error = errors.read_up_to(1);

  while (wait4(child, &ending.status, WNOHANG, &ending.usage) == 0) {
    siginfo_t signal{};
    // What the terminal sends has reached the whole group, and so has what the program sends to its own.
    if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_pid != child &&
        (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP))
      kill(child, signal.si_signo);
  }
  ending.ended = tick();
  if (!error.empty()) {
    throw InputError(fmt::format("cannot start {}: {}{}", one_line(command[0]),
                                 std::strerror(static_cast<unsigned char>(error[0])),
                                 error[0] == ENOENT ? "; its interpreter or loader is missing" : ""));
  }
  return ending;
}

std::string describe_failure(const Ending& ending) {
  if (WIFEXITED(ending.status))
    return WEXITSTATUS(ending.status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(ending.status));
  const char* const name = sigabbrev_np(WTERMSIG(ending.status));
  return name != nullptr ? fmt::format("killed by SIG{}", name)
                         : fmt::format("killed by signal {}", WTERMSIG(ending.status));
}

}  // namespace rib::profile
