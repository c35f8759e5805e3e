#include "machine/conditions/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "machine/conditions/canary.hpp"
#include "machine/probe/search/last_cache.hpp"
#include "platform/memory.hpp"
#include "platform/scheduling.hpp"
#include "run/describe.hpp"
#include "run/kept_state.hpp"

namespace rib {
namespace {

/// Twice the largest second TLB, and many times the entries of any predictor.
constexpr std::uint64_t lukewarm_pages = 8192;
constexpr std::uint64_t lukewarm_branches = 512 * 1024;

constexpr std::string_view conditions_key = "rib/conditions";

std::string conditions_in(const State& state) {
  const auto found = state.find(conditions_key);
  return found != state.end() ? found->second : "";
}

bool has_sizes_by_llc(const Store& store, const std::string& machine) {
  return std::ranges::any_of(store.experiments(), [&](const ExperimentRecord& experiment) {
    return experiment.machine.name == machine &&
           std::ranges::any_of(store.points(experiment),
                               [](const PointRecord& point) { return !point.written.empty(); });
  });
}

FoundConditions choose_on(const Cpu& cpu, std::span<const std::string> kept) {
  const VisitToCpu visit(cpu.id);
  RealCanary canary(cpu);
  FoundConditions found =
      choose_conditions(kept, canary, std::min(probe::most_trashed_bytes, available_memory_bytes() / 4));
  // A busy sibling thread makes the second cache seem smaller than it will be when that thread rests.
  const auto second = std::ranges::find(cpu.caches, "L2", &Cache::name);
  if (found.is_new && second != cpu.caches.end() && 2 * second->bytes < found.cold_bytes)
    found.core_bytes = std::max(found.core_bytes, 2 * second->bytes);
  return found;
}

void announce(const FoundConditions& found, bool replaces) {
  const std::string cold = format_bytes(static_cast<double>(found.cold_bytes));
  if (found.is_doubtful) {
    fmt::print(stderr,
               "rib: warning: memory is short, so the search for the last cache (LLC) and for what makes a "
               "call cold stopped at {}. The next command will search again\n",
               cold);
  } else if (found.is_new) {
    fmt::print(stderr, "{}: its usable last cache (LLC) is {}; {} of data make a call cold\n",
               replaces ? "Measured again, since what was kept does not fit this machine"
                        : "Measured once for this machine",
               format_bytes(static_cast<double>(found.llc_bytes)), cold);
  }
  if (!found.is_cold)
    fmt::print(stderr,
               "rib: warning: even {} of trashing leaves some lines in a cache, so cold times are too low\n",
               cold);
  if (3 * found.core_bytes > 2 * found.llc_bytes) {
    fmt::print(stderr,
               "rib: warning: what clears the core also overfills the usable last cache, so lukewarm calls "
               "are partly cold here\n");
  }
}

}  // namespace

std::string_view name_of(Condition condition) {
  return condition == Condition::warm ? "warm" : condition == Condition::lukewarm ? "lukewarm" : "cold";
}

Trashing Conditions::trashing(Condition condition) const {
  if (condition == Condition::warm) return {};
  // The code passes through the second cache too, so half as much is enough for what the data does not reach.
  return {core_bytes / 2, lukewarm_pages, lukewarm_branches,
          condition == Condition::cold ? cold_bytes : core_bytes};
}

Conditions conditions_for(BatchOptions& options) {
  if (const auto known = decode_conditions(conditions_in(options.state))) return *known;
  const std::string machine = describe_machine(options.cpu).name;
  const std::optional<Store> store = Store::open_if_any(options.store);
  const std::array kept = {store ? conditions_in(store->state(machine)) : "",
                           conditions_in(read_cached_state(machine))};
  FoundConditions found = choose_on(options.cpu, kept);
  announce(found, !kept.back().empty());
  if (found.is_new && !found.is_doubtful)
    add_to_cached_state(machine, {{std::string(conditions_key), encode_conditions(found)}});
  // Points are matched as they are written, so the runs of two sizes would be pooled.
  if (const auto before = decode_conditions(kept.front());
      before && before->llc_bytes != found.llc_bytes && has_sizes_by_llc(*store, machine)) {
    found.llc_bytes = before->llc_bytes;
    fmt::print(stderr,
               "rib: warning: LLC stays {} in this store, which has points of that size; use a new store to "
               "change it\n",
               format_bytes(static_cast<double>(found.llc_bytes)));
  }
  options.state[std::string(conditions_key)] = encode_conditions(found);
  return found;
}

}  // namespace rib
