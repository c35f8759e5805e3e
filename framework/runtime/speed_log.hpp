#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/quantile.hpp"
#include "platform/arch/loops.hpp"
#include "platform/timer.hpp"

namespace rib {

/// The core's speed while a point is sampled. A sibling thread comes and goes within milliseconds, so
/// readings before and after would say little; they are taken between the repeats, and reduced to a median as
/// those are.
class SpeedLog {
 public:
  SpeedLog(std::uint64_t repeats, double ticks_per_ns)
      : every_(repeats / most_readings + 1),
        ticks_per_ns_(ticks_per_ns),
        first_ghz_(measure_core_speed(ticks_per_ns).ghz),
        ticks_(most_readings, std::numeric_limits<double>::quiet_NaN()) {}

  /// Call it after each repeat. It takes about 2 us, or nothing, and does not allocate.
  void note(std::uint64_t repeat) {
    if (repeat % every_ != 0) return;
    run_nops(1);  // fetches the loop, which trashing may have evicted
    const Ticks start = tick();
    run_nops(rounds);
    ticks_[repeat / every_] = static_cast<double>(tick() - start);
  }

  [[nodiscard]] double nops_per_ns() const {
    return rounds * loop_length * ticks_per_ns_ / std::fmax(median(ticks_), 1);
  }
  /// The mean of the clock at the start and now.
  [[nodiscard]] double ghz() const { return (first_ghz_ + measure_core_speed(ticks_per_ns_).ghz) / 2; }

 private:
  static constexpr std::uint64_t most_readings = 64;
  static constexpr std::uint64_t rounds = 500;

  std::uint64_t every_;
  double ticks_per_ns_;
  double first_ghz_;
  std::vector<double> ticks_;
};

}  // namespace rib
