#include "counters/event_set.hpp"

#include <algorithm>
#include <rib/meter.hpp>

namespace rib::counters {

Backend choose_backend(std::span<const Event> events, Backend wanted) {
  if (wanted == Backend::perf_user || wanted == Backend::perf_read) return wanted;
  if (wanted == Backend::papi ||
      (wanted == Backend::automatic && std::ranges::any_of(events, &Event::computed))) {
    std::vector<Event> parts(events.begin(), events.end());
    for (Event& part : parts) part.computed = false;
    open_with_perf(parts, false);
    return Backend::papi;
  }
  try {
    open_with_perf(events, true);
    return Backend::perf_user;
  } catch (const Unavailable&) {
    return Backend::perf_read;
  }
}

std::unique_ptr<EventSet> open_events(std::span<const Event> events, Backend backend) {
  if (events.size() > EventSet::most_events) throw Unavailable("too many events for one pass");
  if (backend == Backend::papi) return open_with_papi(events);
  return open_with_perf(events, backend == Backend::perf_user);
}

std::unique_ptr<EventSet> open_events(const Pass& pass) {
  std::vector<Event> events(pass.names.size());
  std::ranges::transform(pass.names, events.begin(), find_event);
  return open_events(events, pass.backend);
}

}  // namespace rib::counters
