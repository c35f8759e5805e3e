#include "base/child.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

/// Not SIGTERM, which a scheduler sends to every process of a job, and which the supervisor is to answer.
int order_to_end() { return SIGRTMIN; }

/// A program's keeper is `rib` itself. It ends when it has cleaned up after its program.
bool is_keeper(pid_t process) {
  std::error_code gone;
  return fs::equivalent(fmt::format("/proc/{}/exe", process), "/proc/self/exe", gone) &&
         getpgid(process) == process;
}

/// What a process leaves comes to the warden as it dies, so only the warden's own children need a signal.
/// Nobody else can collect those, and so their ids cannot have gone to strangers.
int end_descendants(pid_t child, Child::Kind kind) {
  constexpr int grace_ms = 500;
  int childs_status = 0;
  std::set<pid_t> asked;
  if (kind == Child::Kind::subject) {
    kill(child, SIGKILL);
    kill(-child, SIGKILL);
    waitpid(child, &childs_status, 0);
  }
  for (int ms = 0;; ++ms, usleep(1000)) {
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
      childs_status = ended == child ? status : childs_status;
    if (ended < 0) return childs_status;
    for (const pid_t left : children_of(getpid())) {
      if (kind == Child::Kind::tool && ms < grace_ms) {
        if (asked.insert(left).second) kill(left, SIGTERM);
      } else if (kind == Child::Kind::tool || !is_keeper(left)) {
        kill(left, SIGKILL);
      }
    }
  }
}

/// Returns the child's wait status.
int guard(pid_t child, Child::Kind kind) {
  // Out of reach of whatever kills RIB by its name or its group.
  prctl(PR_SET_NAME, "warden");
  setpgid(0, 0);
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, order_to_end());
  while (!has_ended(child)) {
    if (sigwaitinfo(&awaited, nullptr) == order_to_end()) return end_descendants(child, kind);
  }
  siginfo_t end{};
  waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOWAIT);
  if (kind == Child::Kind::tool && end.si_code == CLD_EXITED) return W_EXITCODE(end.si_status, 0);
  return end_descendants(child, kind);
}

/// Returns 0 in the child, which gets `signal` when its parent ends.
pid_t fork_dependant(int signal) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, signal);
  if (getppid() != parent) _exit(1);
  return 0;
}

}  // namespace

Child::Child(Kind kind, const std::function<void()>& become) {
  std::signal(SIGCHLD, SIG_DFL);  // if inherited as ignored, no status is kept
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  warden_ = fork_dependant(order_to_end());
  if (warden_ != 0) {
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if (warden_ < 0) throw_errno("cannot start a process");
    return;
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = fork_dependant(SIGKILL);
  if (child != 0) _exit(child < 0 ? 1 : end_like(guard(child, kind)));
  if (kind == Kind::subject) {
    setpgid(0, 0);
    std::signal(SIGTTOU, SIG_IGN);  // outside the terminal's group, printing could otherwise stop it
    dup2(STDERR_FILENO, STDOUT_FILENO);
  } else {
    sigemptyset(&mask);
  }
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  become();
  _exit(1);
}

bool Child::has_ended() const { return warden_ == 0 || rib::has_ended(warden_); }

int Child::wait() {
  if (warden_ != 0) TEMP_FAILURE_RETRY(waitpid(warden_, &status_, 0));
  warden_ = 0;
  return status_;
}

int Child::end() {
  if (warden_ != 0) kill(warden_, order_to_end());
  return wait();
}

bool has_ended(pid_t child) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

// Some kernels list no children. Every process must then be asked for its parent.
std::vector<pid_t> children_of(pid_t parent) {
  static const bool are_listed = access("/proc/thread-self/children", R_OK) == 0;
  std::vector<pid_t> children;
  for (const fs::path& entry : entries_of(are_listed ? fmt::format("/proc/{}/task", parent) : "/proc")) {
    const std::string text = read_setting(entry / (are_listed ? "children" : "status")).value_or("");
    if (are_listed) {
      for (const std::string& number : split(text, ' ')) children.push_back(std::stoi(number));
    } else if (std::isdigit(entry.filename().native().front()) != 0 &&
               text.find(fmt::format("\nPPid:\t{}\n", parent)) != std::string::npos) {
      children.push_back(std::stoi(entry.filename()));
    }
  }
  return children;
}

int end_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const int number = WTERMSIG(status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would replace the other's
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  return 128 + number;
}

}  // namespace rib
