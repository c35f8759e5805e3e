#pragma once

namespace rib::profile {

/// Records empty locks, regions and calls as a program would, and leaves their floors and costs in the arena.
void measure_floors();

}  // namespace rib::profile
