#pragma once

// One attempt each. The walks stay within the first-level caches, so that a step is the TLB's.

#include <cstddef>

#include "probe/search/first_level.hpp"
#include "probe/search/observer.hpp"

namespace rib::probe {

/// The most pages whose slots fit the L1d with room to spare.
inline std::size_t most_pages(const CacheShape& l1d, std::size_t slot_bytes) {
  return l1d.bytes() / slot_bytes * 7 / 8;
}

std::size_t find_dtlb1_entries(Observer& observer, const CacheShape& l1d, std::size_t line_bytes);
std::size_t find_dtlb2_entries(Observer& observer, const CacheShape& l1d, std::size_t dtlb1_entries);
std::size_t find_itlb1_entries(Observer& observer, const CacheShape& l1i, std::size_t line_bytes);

}  // namespace rib::probe
