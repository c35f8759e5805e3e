#pragma once

// A thread's events, as rib arranged them. The program owns the table of descriptors, and may close ours.

#include "profile/arena.hpp"

namespace rib::profile {

/// For the calling thread. On failure the arena has the reason.
bool open_counters(Slot& slot);
/// False if they were closed, or did not count all the time.
bool read_counters(const Slot& slot, Counts& counts);
void close_counters(Slot& slot);

}  // namespace rib::profile
