#pragma once

// The seam between RIB and the two ways to count.

#include <memory>
#include <rib/detail/ledger.hpp>
#include <rib/meter.hpp>
#include <span>
#include <string>

#include "counters/event.hpp"
#include "counters/request.hpp"

namespace rib::counters {

using Counts = detail::Counters::Counts;

/// Events of the calling thread, which are all counted at once or not at all. `read` throws if they were not.
class EventSet : public detail::Counters {
 public:
  EventSet() = default;
  EventSet(const EventSet&) = delete;
  EventSet& operator=(const EventSet&) = delete;

  virtual void start() = 0;
  virtual void stop() = 0;
  /// Whether `start` forgets the totals so far.
  [[nodiscard]] virtual bool restarts_at_zero() const { return false; }
};

/// The cheapest back end that `wanted` allows for these events. Throws Unavailable with the kernel's cause if
/// that would be PAPI and the kernel refuses them, since PAPI gives one error for every cause.
Backend choose_backend(std::span<const Event> events, Backend wanted);

/// These return a set that is stopped, and throw Unavailable. A thread must stay on one kind of core.
std::unique_ptr<EventSet> open_events(std::span<const Event> events, Backend backend);
std::unique_ptr<EventSet> open_events(const Pass& pass);
std::unique_ptr<EventSet> open_with_perf(std::span<const Event> events, bool user_reads);
std::unique_ptr<EventSet> open_with_papi(std::span<const Event> events);

/// One segment around nothing: what it counts is the bracket's own.
[[gnu::noinline]] inline void count_empty_bracket(detail::Ledger& ledger) {
  ledger.clear();
  Meter meter(ledger);
  meter.start();
  meter.stop();
}

}  // namespace rib::counters
