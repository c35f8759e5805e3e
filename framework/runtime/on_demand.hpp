#pragma once

// Counting needs PAPI and libpfm, which a subject could also want. So in a user's process it lies in a
// module, which only the points that count load.

#include "counters/descendants.hpp"
#include "counters/event_set.hpp"

namespace rib::runtime {

/// What the module exports as `rib_counting`.
struct Counting {
  std::unique_ptr<counters::EventSet> (*open_events)(const counters::Pass&);
  std::unique_ptr<detail::Counters> (*count_descendants)(const counters::Pass&, pid_t);
};

}  // namespace rib::runtime
