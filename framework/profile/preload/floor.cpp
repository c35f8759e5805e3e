#include "profile/preload/floor.hpp"

#include <cstdlib>
#include <rib/region.hpp>

#include "profile/preload/names.hpp"
#include "profile/preload/thread.hpp"

namespace rib::profile {
namespace {

/// The median of short batches, so that an interrupt does not count.
template <class Event>
Floor floor_of(Tally& tally, Event event) {
  std::array<Floor, 15> batches;
  for (Floor& batch : batches) {
    tally = {};
    const Ticks start = tick();
    for (std::uint64_t i = 0; i < floor_events; ++i) event();
    batch = {tally.ticks, tick() - start, tally.counts, tally.counted == floor_events};
  }
  std::ranges::sort(batches, {}, &Floor::cost_ticks);
  return batches[batches.size() / 2];
}

}  // namespace

void measure_floors() {
  Thread* const thread = Thread::current();
  if (thread == nullptr) return;
  Arena& arena = *process.arena;
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  arena.lock_floor = floor_of(thread->tally(name_lock(&mutex, false, Origin::lock_taken, &mutex)), [] {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  });
  arena.region_floor = floor_of(thread->tally(name_region("empty")), [] { RIB_REGION("empty"); });
  void* volatile nothing = nullptr;  // or the compiler would drop the call
  arena.call_floor =
      floor_of(thread->tally(static_cast<NameId>(Function::free)), [&] { std::free(nothing); });
  Tally unused;
  arena.clock_ticks = floor_of(unused, [&] { thread->read_clocks(Thread::End::opening); }).cost_ticks;
}

}  // namespace rib::profile
