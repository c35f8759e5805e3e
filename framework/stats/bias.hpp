#pragma once

// Pairs that were both inferred and measured show how inference errs, on this machine and for these
// workloads.

#include <cstddef>
#include <span>

#include "stats/statistics.hpp"

namespace rib {

struct Inference {
  std::size_t victim = 0;  ///< small numbers that tell the workloads apart
  std::size_t neighbour = 0;
  Estimate slowdown;
  double measured = unknown;
};

/// Corrects each slowdown by the measurements of other pairs, and never by its own. Where they are enough,
/// what is left of their errors gives the interval.
void remove_bias(std::span<Inference> all);

}  // namespace rib
