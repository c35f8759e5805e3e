#include "study/sizing.hpp"

#include <algorithm>

namespace rib {

RunSize size_for(const RunLimits& limits, const Costs& costs, std::size_t arms, std::size_t orders) {
  // A turn is short, so that all arms meet the same machine, yet longer than the re-warming before it.
  constexpr double turn_ns = 400e3;
  constexpr double largest_block = 32;
  // The median of two turns is their mean, which one slow call moves. That of six withstands two, and is
  // worth a longer run, above all when the earlier run was only disturbed.
  constexpr std::uint64_t robust_repeats = 6;
  constexpr double longest_robust_ns = 300e6;

  RunSize size;
  if (limits.in_blocks)
    size.block = static_cast<std::uint64_t>(std::clamp(turn_ns / costs.call_ns, 1.0, largest_block));
  size.repeat_ns =
      std::max({costs.repeat_ns + static_cast<double>(arms) *
                                      (static_cast<double>(size.block) - costs.block) * costs.call_ns,
                costs.call_ns, 1.0});
  const bool can_be_robust =
      limits.in_blocks && static_cast<double>(robust_repeats) * size.repeat_ns <= longest_robust_ns;
  const std::uint64_t fewest = can_be_robust ? robust_repeats : limits.fewest_repeats;
  const auto fitting = static_cast<std::uint64_t>(limits.sampling_ns / size.repeat_ns);
  size.repeats = std::max(std::min(fitting, limits.most_samples / size.block), fewest);
  if (orders > 1 && size.repeats > fewest) size.repeats -= size.repeats % 2;
  return size;
}

}  // namespace rib
