// The other side of <rib/region.hpp>.

#include <new>
#include <rib/detail/region_hooks.hpp>

#include "profile/preload/names.hpp"
#include "profile/preload/thread.hpp"

namespace rib::profile {
namespace {

struct OpenRegion {
  NameId name;  ///< 0 if it is not recorded
  Reading opening;
};
static_assert(sizeof(OpenRegion) <= sizeof(detail::RegionState));

void open_region(detail::RegionState& state, const char* name, std::size_t length) {
  OpenRegion& region = *new (&state) OpenRegion;
  Thread* const thread = Thread::current();
  region.name = thread != nullptr ? name_region({name, length}) : 0;
  if (thread == nullptr) return;
  thread->prepare_samples();
  thread->open(region.opening);
}

void close_region(const detail::RegionState& state) {
  const OpenRegion& region = *std::launder(reinterpret_cast<const OpenRegion*>(&state));
  Thread* const thread = region.name != 0 ? Thread::current() : nullptr;
  if (thread == nullptr) return;
  const Reading span = thread->close(region.opening);
  Tally& tally = thread->tally(region.name);
  ++tally.count;
  if (span.thread != 0 && tally.latest_start > region.opening.ticks) ++tally.recursive;
  tally.latest_start = region.opening.ticks;
  add_span(tally, span);
  thread->add_overhead(process.costs.region_ns);
  thread->add_sample(region.name, region.opening.ticks, span);
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const detail::RegionHooks rib_region_hooks_1 = {open_region, close_region};

}  // namespace rib::profile
