// Checks requests, and packs them into passes.

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "counters/pmu.hpp"
#include "counters/test_count.hpp"
#include "counters/topdown.hpp"
#include "platform/scheduling.hpp"

namespace rib::counters {
namespace {

constexpr std::size_t most_requests = 256;
constexpr std::string_view topdown = "topdown";

/// Stands for the events of top-down analysis on a CPU that has none.
bool is_missing_topdown(const Request& request) { return request.name == topdown; }

std::vector<Request>::iterator find_same(std::vector<Request>& requests, const std::string& name) {
  return std::ranges::find(requests, name_key(name), [](const Request& one) { return name_key(one.name); });
}

void add_topdown(std::vector<Request>& requests, bool optional) {
  std::vector<Request> parts = topdown_events(core_models(), has_sibling_threads());
  if (parts.empty() && std::ranges::none_of(requests, is_missing_topdown))
    requests.push_back({std::string(topdown), "", optional});
  for (Request& part : parts) {
    part.optional = optional;
    const auto same = find_same(requests, part.name);
    if (same == requests.end()) {
      requests.push_back(part);
    } else {
      same->quantity = part.quantity;
      same->optional &= optional;
    }
  }
}

[[noreturn]] void refuse_topdown() {
  if (!has_pmu()) throw Unavailable(explain_refusal({.name = std::string(topdown)}, ENOENT));
  throw Unavailable(
      "cannot count topdown: RIB knows its events for Intel's Sandy Bridge to Emerald Rapids and AMD's Zen "
      "4, and this CPU is another. Try stalled-cycles-frontend and stalled-cycles-backend");
}

struct Group {
  Backend backend;
  std::vector<Event> events;
};

/// Software events stay apart, since one of them would make a whole group need system calls.
void place(const Event& event, Backend backend, const TestCount& trial, std::vector<Group>& groups) {
  for (Group& group : groups) {
    if (group.backend != backend || group.events.front().is_software() != event.is_software()) continue;
    group.events.push_back(event);
    if (trial.fits(group.events, backend)) return;
    group.events.pop_back();
  }
  groups.push_back({backend, {event}});
}

}  // namespace

std::string name_of(Backend backend) {
  constexpr std::array names = {"auto", "perf", "perf-user", "perf-read", "papi"};
  return names.at(static_cast<std::size_t>(backend));
}

Backend parse_backend(std::string_view name) {
  const std::string key = name_key(name);
  if (key == "direct" || key == "perf_event") return Backend::perf;
  std::vector<std::string> known;
  for (const Backend backend :
       {Backend::automatic, Backend::perf, Backend::perf_user, Backend::perf_read, Backend::papi}) {
    if (key == name_key(known.emplace_back(name_of(backend)))) return backend;
  }
  throw InputError(fmt::format("there is no back end '{}'; {}", one_line(name), suggest(name, known)));
}

void add_requests(std::vector<Request>& requests, std::string_view names, bool optional) {
  for (const std::string& name : split(names, ',')) {
    if (trim(name).empty()) continue;
    if (requests.size() >= most_requests)
      throw InputError(fmt::format("at most {} events can be counted", most_requests));
    if (name_key(name) == topdown || name_key(name) == "top_down") {
      add_topdown(requests, optional);
      continue;
    }
    const Event event = find_event(name);
    // A name that is given twice is one column, in its first spelling.
    if (const auto same = find_same(requests, event.name); same != requests.end()) {
      same->optional &= optional;
      continue;
    }
    requests.push_back(
        {event.name, event.quantity.empty() ? "" : event.quantity + suffix_of(event.scope), optional});
  }
}

Arrangement arrange(std::span<const Request> requests, Backend backend, int cpu) {
  Arrangement result;
  if (requests.empty()) return result;
  const VisitToCpu visit(cpu);
  const TestCount trial;
  std::vector<Group> groups;
  std::vector<std::string> left_out;
  std::string first_reason;
  for (const Request& request : requests) {
    try {
      if (is_missing_topdown(request)) refuse_topdown();
      const Event event = find_event(request.name);
      const TestCount::Result alone = trial.of(event, backend);
      if (alone.count == 0 && !event.is_software()) {
        result.warnings.push_back(
            event.name +
            " counted nothing in a trial; if it stays at 0, this machine may not really have it");
      }
      place(event, alone.backend, trial, groups);
    } catch (const Unavailable& error) {
      if (!request.optional) throw;
      if (left_out.empty()) first_reason = error.what();
      left_out.push_back(request.name);
    }
  }
  if (!left_out.empty())
    result.warnings.push_back(fmt::format("going on without {} ({})", join(left_out, ", "), first_reason));
  for (const Group& group : groups) {
    Pass& pass = result.passes.emplace_back(Pass{group.backend});
    for (const Event& event : group.events) pass.names.push_back(event.name);
  }
  return result;
}

}  // namespace rib::counters
