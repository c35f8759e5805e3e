#pragma once

// Each time has one cause: the caches are timed while the TLB hits, and the TLBs while the cache is the same.

#include <cstddef>
#include <functional>

#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/first_level.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// The median and quartiles over quiet windows with different placements.
struct Latency {
  double cycles = 0;
  double low_cycles = 0;
  double high_cycles = 0;
};

/// Of 31 samples. Throws Inconclusive if they scatter widely.
Latency summarise(const std::function<double()>& sample_cycles);

Latency measure_l1d_latency(Observer& observer, const CacheShape& l1d);
Latency measure_l2_latency(Observer& observer, const CacheShape& l1d, std::size_t dtlb1_entries);
/// The time for lines that have just been evicted from the L2, from wherever they then come.
Latency measure_latency_beyond(Observer& observer, const CacheShape& l2, std::size_t line_bytes);
Latency measure_memory_latency(Observer& observer, std::size_t line_bytes);

/// What a load costs more when it misses a TLB of `entries` than when it hits there. The walks are those
/// that found the TLB, with the same `slot_bytes`.
Latency measure_tlb_miss(Observer& observer, const CacheShape& l1d, const Capacity& entries,
                         std::size_t slot_bytes);

}  // namespace rib::probe
