#pragma once

#include "machine/probe/result.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// Leaves room for the last attempt and the curves, so that a probe ends within 20 s.
inline constexpr double default_budget_ns = 17e9;

/// Finds every quantity that the machine's timing proves within the budget. The rest is undetermined, each
/// with its reason. It returns as soon as nothing is left that more time could answer.
Result detect(Observer& observer, const Listener& listener = {});

}  // namespace rib::probe
