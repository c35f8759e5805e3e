#pragma once

#include <cstdint>
#include <rib/ticks.hpp>
#include <span>

namespace rib {

/// The system's raw monotonic clock, which all processes share.
std::int64_t monotonic_ns();

/// The timer's rate, measured against the system clock for about 20 ms.
double measure_ticks_per_ns();

/// The timer's resolution, inferred from durations that vary by less than it: the distance between the
/// clusters that they form. A timer that steps by 24.5 ticks gives 24, 25, 49, 73, 74 and so on.
double step_of(std::span<const Ticks> durations);
double measure_step_ticks();

/// How fast the core is now. Frequency scaling moves both figures; a busy sibling thread, even one that
/// belongs to another guest, moves only the second.
struct CoreSpeed {
  double ghz = 0;          ///< from a chain of dependent additions
  double nops_per_ns = 0;  ///< from a loop that only the front end limits
};
/// Takes about 0.1 ms, and touches no data.
CoreSpeed measure_core_speed(double ticks_per_ns);

/// Waits without sleeping and without touching memory.
inline void spin_for(Ticks duration) {
  const Ticks start = tick();
  while (tick() - start < duration) {
  }
}

}  // namespace rib
