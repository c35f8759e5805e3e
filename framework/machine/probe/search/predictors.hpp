#pragma once

// One attempt each. What a predictor holds depends on the branches, so both answers are always ranges.

#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// The jumps whose targets the largest branch target buffer holds.
Capacity find_btb_entries(Observer& observer);

/// The period at which one branch with random outcomes costs half of what an unlearnable one costs extra.
Capacity find_branch_pattern(Observer& observer);

}  // namespace rib::probe
