#pragma once

// The built-in neighbours from which a victim's model is learnt. They displace the resources in many mixes.

#include <optional>
#include <vector>

#include "study/sensitivity/ladder.hpp"

namespace rib::prediction {

struct Yardstick {
  std::optional<Stage> stage;  ///< without one, the core only spins
  double wait_ns = 0;
  std::optional<std::size_t> resource;  ///< of a single trasher
  std::uint64_t amount = 0;
};

/// Those for a neighbour that stays within the core's own caches.
std::vector<Yardstick> first_yardsticks(Lab& lab, const PerResource<Reach>& reaches);
Yardstick trasher_yardstick(Lab& lab, std::size_t resource, std::uint64_t amount);

}  // namespace rib::prediction
