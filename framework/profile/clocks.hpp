#pragma once

#include <ctime>

namespace rib::profile {

/// The calling thread's time in user mode, as the kernel samples it at each of its ticks. getrusage gives
/// only a smoothed form, which cannot be shared out among calls. Linux numbers the clock, but no header does.
inline constexpr clockid_t thread_user_clock = -3;
/// The same for both modes.
inline constexpr clockid_t thread_sampled_clock = -4;

inline double ns_in(const timespec& time) {
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

inline double clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return ns_in(now);
}

}  // namespace rib::profile
