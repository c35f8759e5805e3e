#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace rib {

/// How long a workload must run to be at full speed whatever came before. Caches refill in a few calls, but a
/// core that has not used its vector units for a while may throttle them, and recover over milliseconds.
inline constexpr double settle_ns = 5e6;

/// Decides when untimed calls have brought a workload back to its warm state. They are judged in windows, by
/// their median time. The workload is warm when that has stopped falling and is back where it last settled:
/// a throttled core gives a steady time too. If it does not come back within a limit, the machine has
/// changed, and the new time becomes the settled one.
class Rewarming {
 public:
  static constexpr std::size_t longest_window = 16;

  /// The calls in a window. There are none for a call so long that it warms itself as it goes.
  static std::size_t window_for(double call_ns) {
    constexpr double window_ns = 100e3;
    if (call_ns > 10 * settle_ns) return 0;
    return static_cast<std::size_t>(
        std::clamp<double>(window_ns / std::max(call_ns, 1.0), 1, longest_window));
  }

  /// A throttle takes about as long to lift as the absence lasted, and predictors learn within so many calls.
  static double limit_ns(double call_ns, double away_ns) {
    constexpr double predictor_calls = 128;
    return std::min(std::max(2 * away_ns, predictor_calls * call_ns), settle_ns);
  }

  /// For calls that must end at a planned time, and so cannot be judged.
  static double blind_ns(double call_ns) { return std::clamp(limit_ns(call_ns, 0), 100e3, settle_ns / 2); }

  /// For estimates: two windows, or the limit in about one turn of four.
  static double usual_ns(double call_ns, double away_ns) {
    const double least_ns = 2 * static_cast<double>(window_for(call_ns)) * call_ns;
    return least_ns > 0 ? std::max(least_ns, 0.75 * least_ns + 0.25 * limit_ns(call_ns, away_ns)) : 0;
  }

  /// The times may have any one unit. `step` is the timer's.
  Rewarming(double settled, double step) : settled_(settled), step_(step) {}

  void begin() { previous_ = none; }

  /// Takes the next window's time. Returns whether the workload is warm.
  bool is_done(double time, bool is_past_limit) {
    const double previous = previous_;
    previous_ = time;
    if (previous == none) return false;
    if (is_near(previous, time) && is_near(time, settled_)) {
      settled_ = std::min(settled_, std::max(time, previous));
      return true;
    }
    if (is_past_limit) settled_ = std::min(time, previous);
    return is_past_limit;
  }

 private:
  static constexpr double none = std::numeric_limits<double>::infinity();
  static constexpr double tolerance = 0.02;

  [[nodiscard]] bool is_near(double time, double lower) const {
    return time <= lower + std::max(tolerance * lower, step_);
  }

  double settled_;
  double step_;
  double previous_ = none;
};

}  // namespace rib
