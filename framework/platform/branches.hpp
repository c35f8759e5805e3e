#pragma once

#include <cstdint>

namespace rib {

/// Branches on `count` pseudo-random bits, without touching memory, and returns the generator's next state.
/// Inlined, so that each user trains a branch of its own. A loop, since a predictor follows only a few of the
/// branches that an unrolled one would pack into a line.
[[gnu::always_inline]] inline std::uint64_t branch_at_random(std::uint64_t state, std::uint64_t count) {
  for (; count > 0; --count) {
    state += 0x9e37'79b9'7f4a'7c15;
    // The volatile instruction keeps the compiler from using a conditional move.
    if (((state ^ state >> 30) * 0xbf58'476d'1ce4'e5b9) >> 63 != 0) asm volatile("nop");
  }
  return state;
}

}  // namespace rib
