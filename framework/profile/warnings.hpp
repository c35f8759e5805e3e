#pragma once

#include "profile/arena.hpp"
#include "store/profile_records.hpp"

namespace rib::profile {

/// What the profile of a program that has ended is missing, each with its remedy. The figure `gaps` counts
/// the warnings that mean that its totals are too low.
void add_warnings(Arena& arena, ProfileRun& run);

}  // namespace rib::profile
