#pragma once

#include <cstdint>

namespace rib::detail {

// dsb waits for pending loads; each isb keeps the timer read from moving past its neighbours.
[[gnu::always_inline]] inline std::uint64_t fenced_tick() {
  std::uint64_t tick = 0;
  asm volatile("dsb ld\n\tisb\n\tmrs %0, cntvct_el0\n\tisb" : "=r"(tick) : : "memory");
  return tick;
}

// As on x86-64: the first store warms the slot, so that the real one always hits.
[[gnu::always_inline]] inline void store_fenced_tick(std::uint64_t& slot) {
  std::uint64_t tick = 0;
  asm volatile("str xzr, %0\n\tdsb ish\n\tisb\n\tmrs %1, cntvct_el0\n\tstr %1, %0\n\tisb"
               : "=Q"(slot), "=&r"(tick)
               :
               : "memory");
}

// Waits for every earlier load and store, so that what they miss is not counted with what follows.
[[gnu::always_inline]] inline void drain() { asm volatile("dsb ish\n\tisb" : : : "memory"); }

}  // namespace rib::detail
