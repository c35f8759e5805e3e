#pragma once

#include <cstddef>
#include <cstdint>
#include <rib/setup.hpp>
#include <span>
#include <vector>

#include "platform/mapping.hpp"

namespace rib {

enum class Pattern { random, linear };

/// The `pattern` parameter of the chases, and its value.
inline Parameter pattern_parameter() {
  return choice_parameter("pattern", {"random", "linear"},
                          "The order of the links; prefetchers follow a linear one");
}
inline Pattern pattern_of(const Setup& setup) {
  return setup.text("pattern") == "random" ? Pattern::random : Pattern::linear;
}
/// The `rounds` parameter of the chases.
inline Parameter rounds_parameter() {
  return count_parameter("rounds", 1, "Passes in one sample; only the first meets what interference left")
      .at_least(1)
      .at_most(1'000'000'000);
}

/// The order in which a chain visits memory: the offsets of `count` different slots, chosen at random from
/// the `slots` that lie `stride` bytes apart, and shuffled unless the pattern is linear.
std::vector<std::size_t> chain_offsets(std::size_t slots, std::size_t count, std::size_t stride,
                                       Pattern pattern, std::uint64_t seed);

/// The same offsets, in memory that malloc has no part in. Freeing a large block changes how malloc serves
/// the whole process from then on, and an interferer's set-up must not do that to the measured workload.
Mapping chain_order(std::size_t slots, std::size_t count, std::size_t stride, Pattern pattern,
                    std::uint64_t seed);

/// Makes a ring of pointers through `base + offsets[i]`, and returns its first link.
const void* link_ring(std::byte* base, std::span<const std::size_t> offsets);

/// Follows `steps` pointers. The loads are volatile, since compilers delete a chase whose end is unused.
[[gnu::always_inline]] inline const void* chase(const void* link, std::uint64_t steps) {
#pragma GCC unroll 8
  for (; steps > 0; --steps) link = *static_cast<const void* const volatile*>(link);
  return link;
}

/// The same with one load instruction. Some prefetchers learn the stride of each instruction.
[[gnu::always_inline]] inline const void* chase_with_one_load(const void* link, std::uint64_t steps) {
#pragma GCC unroll 1
  for (; steps > 0; --steps) link = *static_cast<const void* const volatile*>(link);
  return link;
}

/// For `Needs`: the magnitude of one dependent load in a random chain of this size, on any recent machine.
double rough_load_ns(std::uint64_t bytes);
/// For `Needs`: the same for mapping `bytes` and laying `links` in them.
double rough_chain_setup_ns(std::uint64_t bytes, std::uint64_t links);

}  // namespace rib
