#include "program/process_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

#include "base/child.hpp"
#include "base/text.hpp"

namespace rib::program {
namespace {

/// Empty if its process has gone.
std::string proc_text(const std::filesystem::path& path) {
  std::string text;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return text;
  std::array<char, 1024> part{};
  for (ssize_t bytes = 0; (bytes = read(fd, part.data(), part.size())) > 0;)
    text.append(part.data(), static_cast<std::size_t>(bytes));
  close(fd);
  return text;
}

std::vector<std::filesystem::path> threads_of(pid_t process) {
  return entries_of(fmt::format("/proc/{}/task", process));
}

/// The file `stat` of a process or thread. Its fields are numbered as in proc(5).
class Stat {
 public:
  enum Field : std::size_t {
    state = 3,
    user = 14,
    system = 15,
    children_user = 16,
    children_system = 17,
    resident_pages = 24
  };

  explicit Stat(const std::filesystem::path& folder) {
    const std::string text = proc_text(folder / "stat");
    if (const std::size_t name_end = text.rfind(") "); name_end != std::string::npos)
      fields_ = split(text.substr(name_end + 2), ' ');
  }

  [[nodiscard]] bool is_runnable() const { return !fields_.empty() && fields_.front() == "R"; }
  [[nodiscard]] double number(Field field) const {
    return field - state < fields_.size() ? std::stod(fields_[field - state]) : 0;
  }

 private:
  std::vector<std::string> fields_;
};

double own_cpu_ns(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

double ns_of(const timeval& time) {
  return 1e9 * static_cast<double>(time.tv_sec) + 1e3 * static_cast<double>(time.tv_usec);
}

}  // namespace

double runnable_ns(pid_t process) {
  const std::vector<std::string> fields = split(proc_text(fmt::format("/proc/{}/schedstat", process)), ' ');
  return fields.size() < 2 ? 0 : std::stod(fields[0]) + std::stod(fields[1]);
}

ProcessTree::ProcessTree() : last_pid_file_(FileDescriptor::open_if_any("/proc/sys/kernel/ns_last_pid")) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void ProcessTree::find_members() {
  std::map<pid_t, double> found;
  for (std::vector<pid_t> parents = {getpid()}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    for (const pid_t child : children_of(parent)) {
      if (found.emplace(child, cpu_ns_.contains(child) ? cpu_ns_.at(child) : 0).second)
        parents.push_back(child);
    }
  }
  cpu_ns_ = std::move(found);
}

// Walking /proc at every turn would cool the caches. There can be no new member, and no member's id can have
// gone to a stranger, while the system has given out no id. A child has its id a little before it is listed,
// so each change is followed by more than one look.
bool ProcessTree::refresh() {
  constexpr int looks_for_a_change = 3;
  std::array<char, 16> buffer{};
  if (const std::string_view last = last_pid_file_ ? last_pid_file_->read_at(0, buffer) : "";
      last.empty() || last != last_pid_) {
    last_pid_ = last;
    looks_due_ = looks_for_a_change;
  }
  if (looks_due_ == 0) return false;
  --looks_due_;
  find_members();
  return true;
}

std::vector<pid_t> ProcessTree::members() {
  find_members();
  return last_seen();
}

std::vector<pid_t> ProcessTree::last_seen() const {
  std::vector<pid_t> all;
  all.reserve(cpu_ns_.size());
  for (const auto& member : cpu_ns_) all.push_back(member.first);
  return all;
}

bool ProcessTree::stop() {
  const bool has_looked = refresh();
  for (const auto& member : cpu_ns_) kill(member.first, SIGSTOP);
  seen_cpu_ns();
  return has_looked;
}

// No member has run since it was stopped, so none can have been collected and its id given away.
void ProcessTree::resume() const {
  for (const auto& member : cpu_ns_) kill(member.first, SIGCONT);
}

std::optional<int> ProcessTree::collect(pid_t wanted) {
  std::optional<int> found;
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    cpu_ns_.erase(child);
    if (child == wanted) found = status;
  }
  return found;
}

void ProcessTree::end_all() {
  do {
    for (const pid_t member : members()) kill(member, SIGKILL);
    usleep(cpu_ns_.empty() ? 0 : 200);
    collect(0);
  } while (waitpid(-1, nullptr, WNOHANG) >= 0);
  cpu_ns_.clear();
}

double ProcessTree::accounted_cpu_ns() {
  rusage collected{};
  getrusage(RUSAGE_CHILDREN, &collected);
  double ns = ns_of(collected.ru_utime) + ns_of(collected.ru_stime);
  const double tick_ns = 1e9 / static_cast<double>(sysconf(_SC_CLK_TCK));
  for (const pid_t member : members()) {
    const Stat stat(fmt::format("/proc/{}", member));
    ns += own_cpu_ns(member) +
          tick_ns * (stat.number(Stat::children_user) + stat.number(Stat::children_system));
  }
  return ns;
}

double ProcessTree::seen_cpu_ns() {
  for (auto& [member, last_ns] : cpu_ns_) {
    const double now_ns = std::max(own_cpu_ns(member), last_ns);
    seen_ns_ += now_ns - std::exchange(last_ns, now_ns);
  }
  return seen_ns_;
}

ProcessTree::Census ProcessTree::census() {
  refresh();
  Census census;
  std::vector<double> runnable_ticks;
  for (const auto& member : cpu_ns_) {
    double pages = 0;
    for (const std::filesystem::path& thread : threads_of(member.first)) {
      const Stat stat(thread);
      if (stat.is_runnable()) runnable_ticks.push_back(stat.number(Stat::user) + stat.number(Stat::system));
      pages = std::max(pages, stat.number(Stat::resident_pages));
    }
    census.resident_bytes += pages * static_cast<double>(sysconf(_SC_PAGESIZE));
  }
  census.runnable_threads = static_cast<double>(runnable_ticks.size());
  const double most_ticks = runnable_ticks.empty() ? 0 : std::ranges::max(runnable_ticks);
  const auto busy =
      std::ranges::count_if(runnable_ticks, [&](double ticks) { return 4 * ticks > most_ticks; });
  census.busy_threads =
      std::clamp(static_cast<double>(busy), std::min(census.runnable_threads, 1.0), census.runnable_threads);
  seen_cpu_ns();
  return census;
}

}  // namespace rib::program
