#pragma once

#include <rib/ticks.hpp>

namespace rib::profile {

/// The timer without fences, for the ends of a hold. Two fenced readings cost more than twice a free lock's
/// other work, and make others wait. The price: each end may come early by the loads that are still pending.
[[gnu::always_inline]] inline Ticks bare_tick() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  Ticks now = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(now) : : "memory");
  return now;
#endif
}

}  // namespace rib::profile
