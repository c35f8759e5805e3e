// In the runtime, these definitions take the place of those in the library of counters.

#include "runtime/on_demand.hpp"

#include <dlfcn.h>

#include "runtime/bridge/loading.hpp"

namespace rib::counters {
namespace {

const runtime::Counting& counting() {
  return *static_cast<const runtime::Counting*>(
      dlsym(bridge::load_library(bridge::modules().counting), "rib_counting"));
}

}  // namespace

std::unique_ptr<EventSet> open_events(const Pass& pass) { return counting().open_events(pass); }

std::unique_ptr<detail::Counters> count_descendants(const Pass& pass, pid_t parent) {
  return counting().count_descendants(pass, parent);
}

}  // namespace rib::counters
