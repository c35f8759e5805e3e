#include "machine/conditions/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

#include "base/units.hpp"
#include "machine/conditions/canary.hpp"
#include "platform/memory.hpp"
#include "platform/scheduling.hpp"
#include "run/describe.hpp"
#include "run/kept_state.hpp"

namespace rib {
namespace {

/// More than any first cache holds, and less than any second one.
constexpr std::uint64_t least_trashed_bytes = 128 * KiB;
/// Twice the largest second TLB, and many times the entries of any predictor.
constexpr std::uint64_t lukewarm_pages = 8192;
constexpr std::uint64_t lukewarm_branches = 512 * 1024;

constexpr std::string_view conditions_key = "rib/conditions";

/// The canary's data after so much other data.
struct Reload {
  std::uint64_t bytes = 0;
  double ns = 0;
  double from_memory = 0;  ///< its time as a share of that from memory
};

/// Doubles the amount until two in a row send most of the canary to memory, since one alone may be the host's
/// doing.
std::vector<Reload> climb(Canary& canary, std::uint64_t most_bytes) {
  std::vector<Reload> curve;
  int lost = 0;
  for (std::uint64_t bytes = least_trashed_bytes; lost < 2 && (curve.empty() || bytes <= most_bytes);
       bytes *= 2) {
    const Canary::Reading reading = canary.after({.data_bytes = bytes}, 1);
    curve.push_back({bytes, reading.trashed.data_ns, reading.trashed.data_ns / reading.flushed.data_ns});
    lost = curve.back().from_memory > 2.0 / 3 ? lost + 1 : 0;
  }
  // More trashing cannot leave more in a cache, so a slow reading below a quicker one was disturbed.
  for (std::size_t i = curve.size() - 1; i-- > 0;) {
    curve[i].ns = std::min(curve[i].ns, curve[i + 1].ns);
    curve[i].from_memory = std::min(curve[i].from_memory, curve[i + 1].from_memory);
  }
  return curve;
}

/// The largest working set that takes under half of memory's time to visit again, to a quarter of a doubling.
std::uint64_t usable_bytes(const std::vector<Reload>& curve) {
  const auto above =
      std::ranges::find_if(curve, [](const Reload& reload) { return reload.from_memory > 0.5; });
  if (above == curve.begin() || above == curve.end())
    return (above == curve.end() ? curve.back() : curve.front()).bytes;
  const Reload& below = *(above - 1);
  const double way = (0.5 - below.from_memory) / (above->from_memory - below.from_memory);
  return below.bytes / 4 * static_cast<std::uint64_t>(4 * std::exp2(way));
}

/// A plateau lies between the core's own caches and memory. It starts where the canary has become clearly
/// slower than from the second cache, and twice the amount adds little. That doubled amount leaves nothing in
/// the core, and with half as much code it must still fit into the last cache. Without a shared cache there
/// is no plateau, and the most that stays cached is taken.
std::uint64_t core_bytes(const std::vector<Reload>& curve, std::uint64_t llc_bytes) {
  for (std::size_t i = 1; i + 1 < curve.size() && 3 * curve[i].bytes <= llc_bytes; ++i) {
    if (curve[i].ns > 1.75 * curve.front().ns && curve[i + 1].ns < 1.3 * curve[i].ns)
      return curve[i + 1].bytes;
  }
  return std::bit_floor(std::max(llc_bytes / 2, least_trashed_bytes));
}

std::optional<Conditions> conditions_in(const State& state) {
  const auto found = state.find(conditions_key);
  Conditions kept;
  std::istringstream text(found != state.end() ? found->second : "");
  return text >> kept.llc_bytes >> kept.core_bytes >> kept.cold_bytes ? std::optional(kept) : std::nullopt;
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

Conditions find_conditions(Canary& canary, std::uint64_t most_bytes) {
  constexpr int warm_passes = 4;
  constexpr double cold_share = 0.9;
  constexpr double whole_share = 0.985;
  const std::vector<Reload> curve = climb(canary, most_bytes);
  Conditions found{.llc_bytes = usable_bytes(curve)};
  found.core_bytes = core_bytes(curve, found.llc_bytes);
  // The last cache is shared, and on another day others may leave more of it. So two amounts in a row must
  // do, unless one is many times that cache and leaves nothing at all.
  int cold_in_a_row = 0;
  for (found.cold_bytes = std::bit_ceil(found.llc_bytes);; found.cold_bytes *= 2) {
    const auto [trashed, flushed] = canary.after(found.trashing(Condition::cold), warm_passes);
    const double share = std::min(trashed.data_ns / flushed.data_ns, trashed.code_ns / flushed.code_ns);
    cold_in_a_row = share >= cold_share ? cold_in_a_row + 1 : 0;
    if (cold_in_a_row == 2 || (share >= whole_share && found.cold_bytes >= 8 * found.llc_bytes)) return found;
    if (2 * found.cold_bytes > most_bytes) break;
  }
  if (cold_in_a_row == 0) {
    fmt::print(stderr,
               "rib: warning: even {} of trashing leaves some lines in a cache, so cold times are too low\n",
               format_bytes(static_cast<double>(found.cold_bytes)));
  }
  return found;
}

Conditions conditions_for(BatchOptions& options) {
  if (const auto known = conditions_in(options.state)) return *known;
  const std::string machine = describe_machine(options.cpu).name;
  const std::optional<Store> store = Store::open_if_any(options.store);
  std::optional<Conditions> conditions = store ? conditions_in(store->state(machine)) : std::nullopt;
  if (!conditions) conditions = conditions_in(read_cached_state(machine));
  const bool is_new = !conditions;
  if (is_new) {
    const VisitToCpu visit(options.cpu.id);
    RealCanary canary(options.cpu);
    conditions = find_conditions(canary, std::min(GiB, available_memory_bytes() / 4));
    // A busy sibling thread makes the second cache seem smaller than it will be when that thread rests.
    const auto second = std::ranges::find(options.cpu.caches, "L2", &Cache::name);
    if (second != options.cpu.caches.end() && 2 * second->bytes < conditions->cold_bytes)
      conditions->core_bytes = std::max(conditions->core_bytes, 2 * second->bytes);
    fmt::print(
        stderr,
        "Measured once for this machine: its usable last cache (LLC) is {}; {} of data make a call cold\n",
        format_bytes(static_cast<double>(conditions->llc_bytes)),
        format_bytes(static_cast<double>(conditions->cold_bytes)));
  }
  if (is_new && 3 * conditions->core_bytes > 2 * conditions->llc_bytes) {
    fmt::print(stderr,
               "rib: warning: what clears the core also overfills the usable last cache, so lukewarm calls "
               "are partly cold here\n");
  }
  const State entry = {
      {std::string(conditions_key),
       fmt::format("{} {} {}", conditions->llc_bytes, conditions->core_bytes, conditions->cold_bytes)}};
  if (is_new) add_to_cached_state(machine, entry);
  options.state.insert(entry.begin(), entry.end());
  return *conditions;
}

}  // namespace rib
