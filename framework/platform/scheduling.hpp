#pragma once

// Getting a CPU to ourselves, as far as an ordinary process can.

#include <sched.h>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace rib {

/// "0-2,5" as the kernel writes it. Whatever is not a number or a range is left out.
std::vector<int> parse_cpu_list(std::string_view text);
/// The same from a file; empty if there is none.
std::vector<int> read_cpu_list(const std::filesystem::path& path);

/// The isolated CPUs that a process with this affinity is meant to use. The kernel starts every process
/// without them, so they are all open to one that nobody has confined. Tests pass another `root`.
std::vector<int> isolated_cpus_for(const std::vector<int>& allowed, const std::filesystem::path& root = "/");

/// The ids of this process's threads, in order.
std::vector<pid_t> thread_ids();
/// The CPU time of the calling thread.
std::int64_t thread_cpu_ns();
/// The CPU time of this process, without that of some of its threads.
std::int64_t cpu_ns_without(const std::vector<pid_t>& threads);

/// Keeps the calling thread on one CPU, and then gives it its affinity back.
class VisitToCpu {
 public:
  explicit VisitToCpu(int cpu);
  VisitToCpu(const VisitToCpu&) = delete;
  VisitToCpu& operator=(const VisitToCpu&) = delete;
  ~VisitToCpu();

 private:
  std::vector<int> allowed_;
};

/// Puts the calling thread, and nothing that it starts, ahead of every ordinary thread.
class RealtimePriority {
 public:
  /// Throws, with the remedy, if that is not permitted.
  RealtimePriority();
  RealtimePriority(const RealtimePriority&) = delete;
  RealtimePriority& operator=(const RealtimePriority&) = delete;
  ~RealtimePriority();

 private:
  int policy_ = sched_getscheduler(0);
  sched_param parameters_{};
};

}  // namespace rib
