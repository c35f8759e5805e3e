#pragma once

// Libraries list events that no machine counts, so only a trial shows that one works.

#include <span>
#include <string>
#include <vector>

#include "counters/event_set.hpp"
#include "platform/mapping.hpp"

namespace rib::counters {

/// Counts a little work that causes misses, a page fault and a system call.
class TestCount {
 public:
  struct Result {
    Backend backend;
    std::uint64_t count;
  };

  /// With the cheapest back end that `wanted` allows and that works. Throws Unavailable.
  [[nodiscard]] Result of(const Event& event, Backend wanted = Backend::automatic) const;
  /// Whether the events can be counted all at once.
  [[nodiscard]] bool fits(std::span<const Event> events, Backend backend) const;

 private:
  [[nodiscard]] Counts count(std::span<const Event> events, Backend backend) const;

  Mapping many_pages_ = Mapping::zero_pages(8192 * page_bytes());
  Mapping many_lines_{1024 * 1024};
};

struct WorkingEvent : NamedEvent {
  std::string kind;  ///< "software", "generic", "preset" or "native"
  Backend backend;
};

/// The software events that open, and the hardware events that counted something in a trial.
std::vector<WorkingEvent> working_events();

}  // namespace rib::counters
