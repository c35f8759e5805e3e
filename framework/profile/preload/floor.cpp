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
    const double overhead_ns = this_thread.overhead_ns();
    const Ticks start = tick();
    for (std::uint64_t i = 0; i < floor_events; ++i) event();
    batch = {tally.ticks, tick() - start, this_thread.overhead_ns() - overhead_ns, tally.counts,
             tally.counted == floor_events};
  }
  std::ranges::sort(batches, {}, &Floor::cost_ticks);
  return batches[batches.size() / 2];
}

/// What one event takes, beyond the costs that it has booked.
double own_ns(const Floor& floor) {
  return std::max(ns_of(floor.cost_ticks) - floor.overhead_ns, 0.0) / floor_events;
}

}  // namespace

void measure_floors() {
  Thread* const thread = Thread::current();
  if (thread == nullptr) return;
  Arena& arena = *process.arena;
  // In this order, since each may include those before it: with --calls, a lock is two calls too.
  Costs& costs = process.costs;
  Tally unused;
  const Floor clocks = floor_of(unused, [&] { thread->read_clocks(Thread::End::opening); });
  arena.clock_ticks = clocks.cost_ticks;
  costs.clock_ns = own_ns(clocks);

  arena.region_floor = floor_of(thread->tally(name_region("empty")), [] { RIB_REGION("empty"); });
  costs.region_ns = own_ns(arena.region_floor);

  void* volatile nothing = nullptr;  // or the compiler would drop the call
  arena.call_floor =
      floor_of(thread->tally(static_cast<NameId>(Function::free)), [&] { std::free(nothing); });
  costs.call_ns = own_ns(arena.call_floor);

  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  arena.lock_floor = floor_of(thread->tally(name_lock(&mutex, false, Origin::lock_taken, &mutex)), [] {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  });
  const Floor unrecorded = floor_of(unused, [] {
    original(Function::pthread_mutex_lock, &mutex);
    original(Function::pthread_mutex_unlock, &mutex);
  });
  costs.lock_ns = std::max(own_ns(arena.lock_floor) - own_ns(unrecorded), 0.0);
  arena.settings.costs = costs;
}

}  // namespace rib::profile
