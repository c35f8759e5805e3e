#pragma once

// One attempt each. The walks stay within the first-level caches, or a control takes those out, so that a
// step is the TLB's.

#include <cstddef>

#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/first_level.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// The most pages whose slots fit the L1d with room to spare.
inline std::size_t most_pages(const CacheShape& l1d, std::size_t slot_bytes) {
  return l1d.bytes() / slot_bytes * 7 / 8;
}

Capacity find_dtlb1_entries(Observer& observer, const CacheShape& l1d, std::size_t line_bytes);
Capacity find_dtlb2_entries(Observer& observer, const CacheShape& l1d, const Capacity& dtlb1);
/// The L1i has at least `l1i_bytes`.
Capacity find_itlb1_entries(Observer& observer, std::size_t l1i_bytes, std::size_t line_bytes);
Capacity find_itlb2_entries(Observer& observer, const Capacity& itlb1, std::size_t l2_bytes,
                            std::size_t line_bytes);

}  // namespace rib::probe
