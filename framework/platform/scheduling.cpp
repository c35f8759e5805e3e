#include "platform/scheduling.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <iterator>
#include <stdexcept>
#include <system_error>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"

namespace rib {
namespace {

std::int64_t read_clock_ns(clockid_t clock) {
  timespec time{};  // stays 0 for a thread that has ended
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

std::vector<int> parse_cpu_list(std::string_view text) {
  constexpr int most_cpus = 8192;
  std::vector<int> cpus;
  for (const std::string& item : split(text, ',')) {
    const char* const end = item.data() + item.size();
    int first = 0;
    const auto [rest, error] = std::from_chars(item.data(), end, first);
    if (error != std::errc() || first < 0) continue;
    int last = first;
    if (rest != end && *rest == '-') std::from_chars(rest + 1, end, last);
    for (int cpu = first; cpu <= last && cpu < most_cpus; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> read_cpu_list(const std::filesystem::path& path) {
  return parse_cpu_list(read_setting(path).value_or(""));
}

std::vector<int> isolated_cpus_for(const std::vector<int>& allowed, const std::filesystem::path& root) {
  const std::vector<int> online = read_cpu_list(root / "sys/devices/system/cpu/online");
  const std::vector<int> isolated = read_cpu_list(root / "sys/devices/system/cpu/isolated");
  std::vector<int> ordinary;
  std::ranges::set_difference(online, isolated, std::back_inserter(ordinary));
  std::vector<int> open;
  std::ranges::set_intersection(isolated, allowed == ordinary ? online : allowed, std::back_inserter(open));
  return open;
}

std::vector<pid_t> thread_ids() {
  std::vector<pid_t> ids;
  for (const std::filesystem::path& task : std::filesystem::directory_iterator("/proc/self/task"))
    ids.push_back(std::stoi(task.filename()));
  std::ranges::sort(ids);
  return ids;
}

std::int64_t thread_cpu_ns() { return read_clock_ns(CLOCK_THREAD_CPUTIME_ID); }

std::int64_t cpu_ns_without(const std::vector<pid_t>& threads) {
  std::int64_t others_ns = 0;
  // The kernel's number for a thread's clock, which libc works out only from a pthread_t.
  for (const pid_t thread : threads) others_ns += read_clock_ns(~thread * 8 + 6);
  return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - others_ns;
}

VisitToCpu::VisitToCpu(int cpu) : allowed_(allowed_cpus()) { pin_to(cpu); }

VisitToCpu::~VisitToCpu() {
  try {
    pin_to(allowed_);
  } catch (const std::system_error&) {  // those CPUs have been taken away, so the thread stays
  }
}

RealtimePriority::RealtimePriority() {
  sched_getparam(0, &parameters_);
  // The lowest real-time priority, so that the kernel's own urgent threads still come first.
  const sched_param lowest{.sched_priority = 1};
  if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest) == 0) return;
  throw std::runtime_error(
      "real-time priority is not permitted. Have root give you an rtprio of 1 in /etc/security/limits.conf "
      "(a container needs --ulimit rtprio=1), or measure without --realtime");
}

// Only a privileged thread may clear the flag again.
RealtimePriority::~RealtimePriority() { sched_setscheduler(0, policy_ | SCHED_RESET_ON_FORK, &parameters_); }

}  // namespace rib
