#pragma once

#include <cstddef>

#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// How much a walk can keep in the caches. Other cores and guests move it from moment to moment.
struct UsableSize {
  double bytes = 0;       ///< where half of the loads go to memory
  double low_bytes = 0;   ///< up to here, three quarters were cached in every sweep
  double high_bytes = 0;  ///< from here, most went to memory in every sweep
};

UsableSize measure_usable_l3(Observer& observer, std::size_t l2_bytes, std::size_t line_bytes,
                             double l3_cycles, double memory_cycles);

/// Completes the curves where no search needed to look, so that a reader sees each step in its setting.
/// Nothing is inferred from these points.
void sweep_data(Observer& observer, std::size_t most_bytes, std::size_t line_bytes);
void sweep_code(Observer& observer, std::size_t most_bytes);
void sweep_fetch(Observer& observer, std::size_t most_bytes);

}  // namespace rib::probe
