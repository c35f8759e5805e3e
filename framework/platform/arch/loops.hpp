#pragma once

#include <cstdint>

namespace rib {

/// The instructions in one round of either loop, not counting the loop's own two.
inline constexpr std::uint64_t loop_length = 64;

/// Takes one core cycle for each addition. `rounds` is at least 1.
void run_dependent_adds(std::uint64_t rounds);
void run_nops(std::uint64_t rounds);

}  // namespace rib
