#include "counters/test_count.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <rib/keep.hpp>

#include "base/errors.hpp"
#include "counters/pmu.hpp"

namespace rib::counters {
namespace {

bool must_count(const Event& event) {
  const auto generic = std::ranges::find(generic_events(), event.quantity, &GenericEvent::name);
  return generic != generic_events().end() && generic->common && event.scope != Scope::kernel;
}

}  // namespace

Counts TestCount::count(std::span<const Event> events, Backend backend) const {
  const std::unique_ptr<EventSet> set = open_events(events, backend);
  Counts before{};
  Counts after{};
  set->start();
  set->read(before);
  const Mapping fresh(page_bytes());
  for (std::size_t offset = 0; offset < many_pages_.size(); offset += fresh.size())
    keep(std::to_integer<int>(many_pages_.data()[offset]));
  const std::span<std::uint64_t> words = many_lines_.as<std::uint64_t>();
  std::uint64_t random = 1;
  for (int i = 0; i < 4096; ++i) {
    random = random * 6364136223846793005 + 1442695040888963407;
    std::uint64_t& word = words[(random >> 32) % words.size()];
    if (random >> 63 != 0) keep(++word);
  }
  set->read(after);
  std::ranges::transform(after, before, after.begin(), std::minus());
  return after;
}

TestCount::Result TestCount::of(const Event& event, Backend wanted) const {
  const Backend backend = choose_backend({&event, 1}, wanted);
  const Result result{backend, count({&event, 1}, backend)[0]};
  if (result.count > 0 || !must_count(event)) return result;
  throw Unavailable(fmt::format(
      "cannot count {}: it stayed at 0 during work that causes it, so this machine only pretends to have it. "
      "`rib list counters` shows those that count here",
      event.name));
}

bool TestCount::fits(std::span<const Event> events, Backend backend) const {
  try {
    const Counts counts = count(events, backend);
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (counts[i] == 0 && must_count(events[i])) return false;
    }
    return true;
  } catch (const Unavailable&) {
    return false;
  }
}

std::vector<WorkingEvent> working_events() {
  const TestCount trial;
  std::vector<WorkingEvent> working;
  const auto add = [&](const NamedEvent& named, const char* kind) {
    try {
      const Event event = find_event(named.name);
      const TestCount::Result result = trial.of(event);
      if (result.count > 0 || event.is_software())
        working.push_back({named, event.is_software() ? "software" : kind, result.backend});
    } catch (const Unavailable&) {  // it does not count here, which is the question
    }
  };
  for (const NamedEvent& event : generic_events()) add(event, "generic");
  if (!has_pmu()) return working;
  for (const NamedEvent& event : papi_presets()) add(event, "preset");
  for (const NamedEvent& event : native_events()) {
    if (encode_native(event.name, Scope::user)) add(event, "native");  // some need a second unit mask
  }
  return working;
}

}  // namespace rib::counters
