#pragma once

#include <cstddef>

#include "machine/probe/search/first_level.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// One attempt at the L2. It is indexed by physical addresses, which a program neither sees nor chooses, so
/// no stride conflicts reliably and a sweep of sizes has no corner. But pages fall into colours that
/// compete for the same sets. The fewest pages that evict another are as many as the ways, and one way
/// holds a page of each colour; so this finds such sets for a few colours, and sees what share of all pages
/// they evict. Unless that shows a power of two, it finds a set for every colour.
CacheShape find_second_level(Observer& observer, const CacheShape& l1d, std::size_t line_bytes);

}  // namespace rib::probe
