#pragma once

#include "machine/probe/result.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// Beside `default_budget_ns`.
inline constexpr double prefetcher_budget_ns = 3e9;

/// Adds `prefetch_stride`, `prefetch_streams` and their curves to `result`, which holds the geometry.
void add_prefetcher(Result& result, Observer& observer);

}  // namespace rib::probe
