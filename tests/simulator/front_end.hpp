#pragma once

// The predictors, the reorder buffer and the instruction fetch of a simulated machine, as formulas. A
// neighbour that runs takes half of each.

#include "machine/probe/search/machine.hpp"
#include "tests/simulator/design.hpp"

namespace rib::test {

/// Whether a walk is many predicted jumps in ascending order, which a prefetcher follows.
bool is_row(const probe::Walk& walk);
double row_cycles(const Design& design, const probe::Walk& walk, bool with_neighbour);
double routine_cycles(const Design& design, const probe::Routine& routine, bool with_neighbour);

}  // namespace rib::test
