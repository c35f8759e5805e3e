#pragma once

#include <cstdint>
#include <string_view>

namespace rib {

/// What a thread has had of its CPU.
struct CpuUse {
  std::int64_t wall_ns = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t preemptions = 0;  ///< involuntary context switches
  std::int64_t waits = 0;        ///< voluntary ones

  void add(const CpuUse& start, const CpuUse& end) {
    wall_ns += end.wall_ns - start.wall_ns;
    cpu_ns += end.cpu_ns - start.cpu_ns;
    preemptions += end.preemptions - start.preemptions;
    waits += end.waits - start.waits;
  }

  /// A thread that sleeps is off the CPU by its own choice.
  [[nodiscard]] bool was_disturbed() const {
    return preemptions > waits && static_cast<double>(cpu_ns) < 0.9 * static_cast<double>(wall_ns);
  }
};

/// Marks a run in which that befell a co-runner.
inline constexpr std::string_view co_runner_disturbed = "co-runner-disturbed";

}  // namespace rib
