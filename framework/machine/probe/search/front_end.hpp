#pragma once

#include "machine/probe/result.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// Leaves room for the last attempt and the curve, so that the front end adds at most 10 s.
inline constexpr double front_end_budget_ns = 9e9;

/// Adds the predictors, the second ITLB, the reorder buffer and the bandwidths of instruction fetch to
/// `result`, which holds the geometry.
void add_front_end(Result& result, Observer& observer, const Listener& listener = {});

}  // namespace rib::probe
