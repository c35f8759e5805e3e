#pragma once

#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// One attempt. Two loads from memory overlap only while the buffer holds both and all between them. A core
/// may fuse NOPs, or run out of registers first, so two kinds of instruction must agree for an exact answer.
Capacity find_reorder_buffer(Observer& observer);

}  // namespace rib::probe
