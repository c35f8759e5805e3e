#pragma once

#include "plan/plan.hpp"

namespace rib {

/// What a point of `plan`, whose counters are arranged, will cost. Throws Skip if it cannot be measured here,
/// and InputError if it needs more than there is.
PlannedPoint price(const Point& point, const Plan& plan, const Resources& resources);

}  // namespace rib
