#include "runtime/on_demand.hpp"

namespace rib::runtime {

extern "C" [[gnu::visibility("default")]] const Counting rib_counting = {counters::open_events,
                                                                         counters::count_descendants};

}  // namespace rib::runtime
