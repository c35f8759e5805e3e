#pragma once

// From an arena to the store's records. The program could write anything there, so every index is checked.

#include "profile/arena.hpp"
#include "store/profile_records.hpp"

namespace rib::profile {

/// Fills in the run's floors from an arena that has measured them. It must have its counters' names.
void harvest_floors(const Arena& arena, ProfileRun& run);
/// Fills in its entries and warnings, and how many threads and processes there were.
void harvest(Arena& arena, ProfileRun& run);
void harvest_samples(const Arena& arena, Ticks started, const RegionSampleVisitor& visit);

}  // namespace rib::profile
