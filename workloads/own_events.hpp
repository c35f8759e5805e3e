#pragma once

// For the workloads that measure counting itself, and so open counters of their own.

#include <array>
#include <memory>
#include <rib/workload.hpp>
#include <string>
#include <vector>

#include "counters/event_set.hpp"
#include "counters/pmu.hpp"

namespace rib {

inline Parameter events_parameter() {
  return count_parameter(
             "events", 1,
             "How many of instructions, cycles, branches and branch-misses; without a PMU, of four "
             "kinds of software event")
      .at_least(1)
      .at_most(4);
}

/// The first `events` of four, stopped. Throws Skip if the machine does not count them so.
inline std::unique_ptr<counters::EventSet> open_own_events(const Setup& setup, counters::Backend backend,
                                                           counters::Scope scope = counters::Scope::user) {
  const bool has_pmu = counters::has_pmu();
  const auto names = has_pmu ? std::array{"instructions", "cycles", "branches", "branch-misses"}
                             : std::array{"page-faults", "minor-faults", "major-faults", "task-clock"};
  if (!has_pmu) setup.warn("software-events");
  std::vector<counters::Event> events;
  for (const std::string name : std::span(names).first(setup.count("events")))
    events.push_back(counters::find_event(scope == counters::Scope::user ? name : name + suffix_of(scope)));
  if (!has_pmu && backend == counters::Backend::perf_user) throw Skip("reads from user space need a PMU");
  try {
    return open_events(events, choose_backend(events, backend));
  } catch (const counters::Unavailable& error) {
    throw Skip(error.what());
  }
}

}  // namespace rib
