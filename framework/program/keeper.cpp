#include "program/keeper.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>

#include "base/child.hpp"
#include "base/process.hpp"
#include "base/scratch.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/wire.hpp"
#include "platform/affinity.hpp"
#include "platform/page_cache.hpp"
#include "platform/timer.hpp"
#include "program/backstop.hpp"
#include "program/drain.hpp"
#include "program/messages.hpp"
#include "program/process_tree.hpp"
#include "program/slice.hpp"
#include "program/written_files.hpp"

namespace rib {
// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Invocation, line, prepare, cleanup, environment, input, folder, scratch,
                                   accepted_status, uncached)
namespace program {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Brief, invocation, scratch, other_cpu, hang_ns, timeout_ns, deadline_ns)
}  // namespace program
// NOLINTEND
}  // namespace rib

namespace rib::program {
namespace {

constexpr int worker_socket = STDIN_FILENO;
/// A process that is held in the kernel, as by vfork, stops only later. It runs none of its code until then.
constexpr double longest_stopping_ns = 500e3;
/// The backstop ends a turn that has run over by this much.
constexpr double lateness_ns = 30e3;

/// What `cleanup` gets when the time is up, or RIB has ended.
constexpr double cleanup_grace_ns = 5e9;

/// Thrown when there is nobody left to answer.
struct WorkerGone {};

double clock_ns() { return static_cast<double>(monotonic_ns()); }

/// Whether a child's stopping and continuing wake the keeper, as its end always does.
void hear_of_stops(bool wanted) {
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  action.sa_flags = wanted ? 0 : SA_NOCLDSTOP;
  sigaction(SIGCHLD, &action, nullptr);
}

/// A program that used RIB's terminal from outside its foreground would be stopped for good. A new session
/// would shed the terminal too, but the kernel may schedule each session as a group.
void leave_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return;
  ioctl(terminal, TIOCNOTTY);
  close(terminal);
}

double keepers_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

void make_cold(const std::filesystem::path& path) {
  constexpr std::size_t most_uncached_files = 1'000'000;
  try {
    const std::vector<std::filesystem::path> files = files_at(path, most_uncached_files);
    if (files.empty()) throw std::runtime_error("'" + one_line(path.native()) + "' holds no file");
    if (const auto why = why_never_cold(files.front())) throw std::runtime_error(*why);
    for (const std::filesystem::path& file : files) {
      if (const auto fault = set_cached_share(file, 0)) throw std::runtime_error(*fault);
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("uncached: ") + error.what());
  }
}

struct Launch {
  char* const* arguments;
  const char* folder;
  std::array<int, 3> streams;
  bool takes_turns;
  unsigned long timer_slack_ns;
  pid_t keeper = getpid();
  volatile int error = 0;
};

/// Runs in the new process, which shares the keeper's memory until it executes the program.
int become_program(void* argument) {
  Launch& launch = *static_cast<Launch*>(argument);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launch.keeper) _exit(127);
  prctl(PR_SET_TIMERSLACK, launch.timer_slack_ns);
  setpgid(0, 0);
  // Under this policy a process that is continued lets the keeper finish first.
  const sched_param ordinary{};
  if (launch.takes_turns) sched_setscheduler(0, SCHED_BATCH, &ordinary);
  for (int fd = 0; fd < 3; ++fd) dup2(launch.streams[static_cast<std::size_t>(fd)], fd);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir(launch.folder) == 0) execvp(launch.arguments[0], launch.arguments);
  launch.error = errno;
  _exit(127);
}

class Keeper {
 public:
  explicit Keeper(Brief brief)
      : brief_(std::move(brief)), timer_slack_ns_(static_cast<unsigned long>(prctl(PR_GET_TIMERSLACK))) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    children_ = {signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC), "cannot watch the program"};
    hear_of_stops(false);
    leave_terminal();
    ask_for_prompt_turns();
    output_ = drained_pipe(brief_.other_cpu);
    if (brief_.other_cpu >= 0) backstop_.emplace(brief_.other_cpu);
    std::filesystem::current_path(std::filesystem::path(brief_.scratch).parent_path());
    setenv("PWD", brief_.invocation.folder.c_str(), 1);
    for (std::string& assignment : brief_.invocation.environment) putenv(assignment.data());
  }

  /// Returns the text of the reply.
  std::string obey(const Order& order) {
    if (order.kind == Order::Kind::finish) return finish();
    order.kind == Order::Kind::turn ? take_turn(order.quantum_ns)
                                    : prepare(order.kind == Order::Kind::prepare_trial);
    return {};
  }

  [[nodiscard]] const Progress& progress() const { return progress_; }

  /// For when the worker has gone.
  void clear_up() {
    if (!is_prepared_) return;
    first_ = 0;
    tree_.end_all();
    clean_up();
  }

 private:
  void prepare(bool is_trial) {
    is_trial_ = is_trial;
    first_runnable_ns_ = 0;
    is_prepared_ = true;
    deadline_ns_ = brief_.deadline_ns;
    progress_ = {};
    first_ = 0;
    looked_ns_ = 0;
    written_.reset();
    std::error_code error;
    remove_tree(brief_.scratch, error);
    if (error) throw std::system_error(error, "cannot empty the folder " + one_line(brief_.scratch));
    std::filesystem::create_directory(brief_.scratch);
    run_step("prepare", brief_.invocation.prepare);
    stop();
    prepared_ = tree_.members();
    accounted_before_ns_ = tree_.accounted_cpu_ns();
    seen_before_ns_ = tree_.seen_cpu_ns();
    written_.emplace(brief_.invocation, brief_.scratch, is_trial);
    for (const std::string& path : brief_.invocation.uncached) make_cold(path);
  }

  void take_turn(double quantum_ns) {
    const std::string name = "'" + brief_.invocation.line.front() + "'";
    const double own_before_ns = is_trial_ ? keepers_cpu_ns() : 0;
    const double begun_ns = clock_ns();
    tree_.resume();
    if (progress_.turns++ == 0)
      first_ = start(brief_.invocation.line, brief_.invocation.input, std::isfinite(quantum_ns));
    const double end_ns = clock_ns() + quantum_ns;
    if (backstop_ && std::isfinite(quantum_ns)) {
      std::vector<pid_t> processes = tree_.last_seen();
      processes.push_back(-first_);
      backstop_->arm(std::move(processes), quantum_ns + lateness_ns);
    }
    const double origin_ns = begun_ns - progress_.wall_ns;  // as if it had never been stopped
    std::optional<int> status;
    do {
      status = wait_for(first_, std::isfinite(quantum_ns) ? end_ns : origin_ns + next_look_ns());
      progress_.wall_ns = clock_ns() - origin_ns;
      if (backstop_) backstop_->disarm();
      if (status) break;
      if (progress_.wall_ns >= next_look_ns()) look(std::isfinite(quantum_ns));
      require_in_time(name, progress_.wall_ns);
    } while (!std::isfinite(quantum_ns));
    // On a single CPU the keeper's looks hold the program up.
    const double held_up_ns = is_trial_ && has_one_cpu_ ? keepers_cpu_ns() - own_before_ns : 0;
    stop();
    if (!status) return;
    const pid_t group = std::exchange(first_, 0);
    require_accepted(name, *status);
    progress_.has_ended = true;
    progress_.cpu_ns =
        std::max(tree_.accounted_cpu_ns() - accounted_before_ns_, tree_.seen_cpu_ns() - seen_before_ns_);
    progress_.busy_ns = std::max(progress_.cpu_ns + held_up_ns, first_runnable_ns_);
    // A server that `prepare` has left may start processes of its own.
    progress_.left_processes = std::ranges::any_of(
        tree_.members(), [&](pid_t member) { return prepared_.empty() || getpgid(member) == group; });
  }

  void require_accepted(const std::string& name, int status) const {
    if (!WIFEXITED(status)) fail(name, describe_end(status));
    const int code = WEXITSTATUS(status);
    if (code == 0 || code == brief_.invocation.accepted_status) return;
    // After a stop the status may be RIB's doing, and to accept it would hide that.
    if (progress_.turns > 1) fail(name, describe_end(status));
    fail(name, describe_end(status),
         fmt::format("; if that status is no error, set accept_status = {0} (on the command line, "
                     "--accept-status {0})",
                     code));
  }

  std::string finish() {
    std::string files;
    for (const std::string& path : written_ ? written_->changed() : std::vector<std::string>())
      files += path + '\0';
    if (first_ != 0) kill(-std::exchange(first_, 0), SIGKILL);
    clean_up();
    return files;
  }

  void clean_up() {
    is_prepared_ = false;
    deadline_ns_ = std::max(deadline_ns_, clock_ns() + cleanup_grace_ns);
    if (!brief_.invocation.cleanup.empty()) tree_.resume();
    run_step("cleanup", brief_.invocation.cleanup);
    tree_.end_all();
  }

  void run_step(const std::string& name, const std::vector<std::string>& command) {
    if (command.empty()) return;
    const double begun_ns = clock_ns();
    const pid_t shell = start(command, "/dev/null", brief_.invocation.quantum_ns.has_value());
    std::optional<int> status;
    while (!(status = wait_for(shell, clock_ns() + longest_gap_ns))) {
      forget_old_errors();
      require_in_time(name, clock_ns() - begun_ns);
    }
    if (*status != 0) fail(name, describe_end(*status));
  }

  pid_t start(const std::vector<std::string>& command, const std::string& input, bool takes_turns) {
    if (!std::filesystem::is_directory(brief_.invocation.folder))
      throw std::runtime_error("there is no folder " + one_line(brief_.invocation.folder));
    const FileDescriptor in(open(input.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                            "stdin: cannot read the file " + one_line(input));
    fcntl(in.get(), F_SETFL, 0);
    errors_ = FileDescriptor::in_memory("errors");
    fcntl(errors_.get(), F_SETFL, O_APPEND);
    const std::vector<char*> arguments = argument_vector(command);
    Launch launch{arguments.data(),
                  brief_.invocation.folder.c_str(),
                  {in.get(), output_.get(), errors_.get()},
                  takes_turns,
                  timer_slack_ns_};
    // A fork would leave the program to tear down a copy of the keeper's memory, in its own CPU time.
    const pid_t child =
        clone(become_program, stack_.data() + stack_.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
    const int error = child < 0 ? errno : launch.error;
    if (error == 0) return child;
    const bool is_here = error == ENOENT && command.front().find('/') == std::string::npos &&
                         std::filesystem::exists(std::filesystem::path(launch.folder) / command.front());
    throw std::runtime_error(fmt::format("cannot start '{}': {}{}", one_line(command.front()),
                                         std::strerror(error),
                                         is_here ? "; it is not in PATH, so write ./ before it" : ""));
  }

  /// Returns false if the time came first.
  [[nodiscard]] bool sleep_until_signal(double until_ns) {
    const auto ns = static_cast<std::int64_t>(std::max(until_ns - clock_ns(), 0.0));
    const timespec timeout{ns / 1'000'000'000, ns % 1'000'000'000};
    std::array<pollfd, 2> watched = {{{watched_socket_, 0, 0}, {children_.get(), POLLIN, 0}}};
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    if (watched[0].revents != 0) {
      if (is_prepared_) throw WorkerGone();
      watched_socket_ = -1;
      deadline_ns_ = std::min(deadline_ns_, clock_ns() + cleanup_grace_ns);
      return true;
    }
    signalfd_siginfo signal{};
    return watched[1].revents != 0 && read(children_.get(), &signal, sizeof signal) > 0;
  }

  /// Empty if the time came first.
  std::optional<int> wait_for(pid_t child, double until_ns) {
    do {
      if (is_trial_ && child == first_ && has_ended(child)) first_runnable_ns_ = runnable_ns(child);
      if (const std::optional<int> status = tree_.collect(child)) return status;
    } while (sleep_until_signal(std::min(until_ns, deadline_ns_)));
    return std::nullopt;
  }

  /// Stopping takes a process a little CPU time, which must come before whatever follows the turn.
  void stop() {
    hear_of_stops(true);
    const bool may_grow = tree_.stop();
    siginfo_t stopped{};
    if (first_ != 0 &&
        waitid(P_PID, static_cast<id_t>(first_), &stopped, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) == 0 &&
        stopped.si_pid == 0)
      static_cast<void>(sleep_until_signal(clock_ns() + longest_stopping_ns));
    hear_of_stops(false);
    if (!may_grow) return;
    // A fork that was under way is finished first, and its child has had no signal.
    sched_yield();
    tree_.stop();
  }

  /// Looks grow rarer as a run goes on, since each cools the caches a little.
  [[nodiscard]] double next_look_ns() const {
    return looked_ns_ + std::clamp(looked_ns_ / 6, 1e6, longest_gap_ns);
  }

  // Continuing wakes every thread, and an idle one may then wait a whole turn for the CPU on which to go back
  // to sleep.
  void look(bool takes_turns) {
    const ProcessTree::Census census = tree_.census();
    const double threads = takes_turns ? census.busy_threads : census.runnable_threads;
    const double earlier = looked_ns_ > 0 ? progress_.runnable_threads * looked_ns_ : 0;
    progress_.runnable_threads = (earlier + threads * (progress_.wall_ns - looked_ns_)) / progress_.wall_ns;
    progress_.peak_bytes = std::fmax(progress_.peak_bytes, census.resident_bytes);
    looked_ns_ = progress_.wall_ns;
    if (++looks_ % 3 == 1) written_->look_at(tree_.members());
    forget_old_errors();
  }

  [[nodiscard]] off_t start_of_last_errors() const {
    return std::max<off_t>(lseek(errors_.get(), 0, SEEK_END) - shown_error_bytes, 0);
  }

  void forget_old_errors() const {
    if (const off_t old = start_of_last_errors(); old > 0)
      fallocate(errors_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, old);
  }

  void require_in_time(const std::string& name, double running_ns) const {
    if (clock_ns() >= deadline_ns_)
      fail(name, "had not ended within the --timeout of " + format_ns(brief_.timeout_ns));
    if (running_ns >= brief_.hang_ns) {
      fail(name, fmt::format("hangs: it did not end in {}; if it is only slow, give a --timeout",
                             format_ns(brief_.hang_ns)));
    }
  }

  [[noreturn]] void fail(const std::string& name, const std::string& what,
                         std::string_view remedy = "") const {
    std::array<char, shown_error_bytes> buffer{};
    const off_t start = start_of_last_errors();
    std::string_view errors = errors_.read_at(static_cast<std::uint64_t>(start), buffer);
    while (!errors.empty() && (errors.front() & 0xc0) == 0x80) errors.remove_prefix(1);  // whole characters
    const std::string shown(trim(one_line(errors)));
    throw std::runtime_error(fmt::format("{} {}{}{}{}", one_line(name), what,
                                         shown.empty() ? ""
                                         : start > 0   ? "; its standard error ends: ..."
                                                       : "; its standard error: ",
                                         shown, remedy));
  }

  static constexpr off_t shown_error_bytes = 300;
  static constexpr double longest_gap_ns = 20e6;

  Brief brief_;
  ProcessTree tree_;
  std::optional<Backstop> backstop_;
  FileDescriptor output_;
  FileDescriptor children_;
  FileDescriptor errors_;
  unsigned long timer_slack_ns_;
  std::vector<char> stack_ = std::vector<char>(MiB);
  std::optional<WrittenFiles> written_;
  std::vector<pid_t> prepared_;  ///< the processes that `prepare` left
  pid_t first_ = 0;              ///< the line's first process, while it runs
  bool is_prepared_ = false;     ///< and its cleaning up has not begun
  bool is_trial_ = false;
  bool has_one_cpu_ = allowed_cpus().size() == 1;
  double first_runnable_ns_ = 0;
  int watched_socket_ = worker_socket;
  double deadline_ns_ = 0;
  Progress progress_;
  double accounted_before_ns_ = 0;
  double seen_before_ns_ = 0;
  double looked_ns_ = 0;
  std::uint64_t looks_ = 0;
};

void send_reply(Reply reply, std::string text) {
  std::array<iovec, 2> parts = {
      {{&reply, sizeof reply}, {text.data(), std::min(text.size(), most_reply_text)}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  sendmsg(worker_socket, &message, MSG_NOSIGNAL);
}

}  // namespace

std::string encode_brief(const Brief& brief) { return to_wire(brief); }

int keeper_main() {
  // Its name lacks "rib", so that it is left to clear up when someone kills every process of that name.
  prctl(PR_SET_NAME, "program-keeper");
  std::optional<Keeper> keeper;
  try {
    for (Order order; recv(worker_socket, &order, sizeof order, 0) == sizeof order;) {
      try {
        if (!keeper) {
          const std::string brief = FileDescriptor(brief_fd, "the keeper's brief").contents();
          keeper.emplace(nlohmann::json::from_msgpack(brief).get<Brief>());
        }
        std::string text = keeper->obey(order);
        send_reply({keeper->progress()}, std::move(text));
      } catch (const std::exception& error) {
        send_reply({.has_failed = true}, error.what());
      }
    }
  } catch (const WorkerGone&) {  // that ends the orders too
  }
  try {
    if (keeper) keeper->clear_up();
  } catch (const std::exception&) {
    return 1;
  }
  return 0;
}

}  // namespace rib::program
