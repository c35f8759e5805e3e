#pragma once

#include <sys/resource.h>

#include <vector>

#include "platform/scheduling.hpp"
#include "platform/timer.hpp"

namespace rib {

/// How much a subject works outside the calling thread: in other threads, and in children that it waits for.
class ThreadWatch {
 public:
  /// The `foreign` threads are not the subject's. The list must outlive it.
  explicit ThreadWatch(const std::vector<pid_t>& foreign) : foreign_(foreign) {}

  /// Whether they have done a notable part of the work since this was made.
  [[nodiscard]] bool others_work() const {
    return 10 * (elsewhere_ns() - elsewhere_ns_) > monotonic_ns() - start_ns_;
  }

 private:
  [[nodiscard]] std::int64_t elsewhere_ns() const {
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    const auto ns_of = [](const timeval& time) { return time.tv_sec * 1'000'000'000 + time.tv_usec * 1000; };
    const std::int64_t all_ns =
        cpu_ns_without(foreign_) + ns_of(children.ru_utime) + ns_of(children.ru_stime);
    return all_ns - thread_cpu_ns();
  }

  const std::vector<pid_t>& foreign_;
  std::int64_t start_ns_ = monotonic_ns();
  std::int64_t elsewhere_ns_ = elsewhere_ns();
};

}  // namespace rib
