#include "machine/conditions/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "machine/probe/search/last_cache.hpp"

namespace rib {
namespace {

using probe::least_trashed_bytes;
using probe::most_trashed_bytes;

constexpr double cold_share = 0.9;
constexpr std::string_view doubtful_word = "doubtful";

/// A plateau lies between the core's own caches and memory. It starts where the canary has become clearly
/// slower than from the second cache, and twice the amount adds little. That doubled amount leaves nothing in
/// the core, and with half as much code it must still fit into the last cache. Without a shared cache there
/// is no plateau, and the most that stays cached is taken.
std::uint64_t core_bytes(const std::vector<probe::LastCache::Point>& curve, std::uint64_t llc_bytes) {
  for (std::size_t i = 1; i + 1 < curve.size() && 3 * curve[i].bytes <= llc_bytes; ++i) {
    if (curve[i].ns > 1.75 * curve.front().ns && curve[i + 1].ns < 1.3 * curve[i].ns)
      return curve[i + 1].bytes;
  }
  return std::bit_floor(std::max(llc_bytes / 2, least_trashed_bytes));
}

/// The canary's time after the cold amount, as a share of that from memory.
double coldness(Canary& canary, const Conditions& conditions, int samples) {
  constexpr int warm_passes = 4;
  const auto [trashed, flushed] = canary.after(conditions.trashing(Condition::cold), warm_passes, samples);
  return std::min(trashed.data_ns / flushed.data_ns, trashed.code_ns / flushed.code_ns);
}

/// It asks less than the search, and looks again before it refuses, so that noise does not change the amounts
/// from one command to the next.
bool is_still_cold(Canary& canary, const Conditions& conditions) {
  constexpr double least_share = cold_share - 0.1;
  return coldness(canary, conditions, Canary::few_samples) >= least_share ||
         coldness(canary, conditions, Canary::usual_samples) >= least_share;
}

}  // namespace

probe::Revisit Canary::revisit(std::uint64_t bytes, int samples) {
  const Reading reading = after({.data_bytes = bytes}, 1, samples);
  return {reading.trashed.data_ns, reading.flushed.data_ns};
}

FoundConditions find_conditions(Canary& canary, std::uint64_t most_bytes) {
  constexpr double whole_share = 0.985;
  const probe::LastCache cache = probe::measure_last_cache(
      [&](std::uint64_t bytes) { return canary.revisit(bytes, Canary::usual_samples); }, most_bytes);
  FoundConditions found{{cache.usable_bytes, core_bytes(cache.curve, cache.usable_bytes)}};
  // The last cache is shared, and on another day others may leave more of it. So two amounts in a row must
  // do, unless one is many times that cache and leaves nothing at all.
  int cold_in_a_row = 0;
  for (found.cold_bytes = std::bit_ceil(found.llc_bytes);; found.cold_bytes *= 2) {
    const double share = coldness(canary, found, Canary::usual_samples);
    cold_in_a_row = share >= cold_share ? cold_in_a_row + 1 : 0;
    if (cold_in_a_row == 2 || (share >= whole_share && found.cold_bytes >= 8 * found.llc_bytes)) return found;
    if (2 * found.cold_bytes > most_bytes) break;
  }
  found.is_cold = cold_in_a_row > 0;
  found.is_doubtful = found.cold_bytes < most_trashed_bytes;
  return found;
}

FoundConditions choose_conditions(std::span<const std::string> kept, Canary& canary,
                                  std::uint64_t most_bytes) {
  for (auto text = kept.begin(); text != kept.end(); ++text) {
    std::optional<FoundConditions> known = decode_conditions(*text);
    if (!known || known->is_doubtful || std::find(kept.begin(), text, *text) != text) continue;
    known->is_new = false;
    // With too little memory for the check, a new search could only be worse.
    if (known->cold_bytes > most_bytes) return *known;
    known->is_cold = is_still_cold(canary, *known);
    if (known->is_cold || known->cold_bytes == most_trashed_bytes) return *known;
  }
  return find_conditions(canary, most_bytes);
}

std::string encode_conditions(const FoundConditions& conditions) {
  return fmt::format("{} {} {}{}", conditions.llc_bytes, conditions.core_bytes, conditions.cold_bytes,
                     conditions.is_doubtful ? fmt::format(" {}", doubtful_word) : "");
}

std::optional<FoundConditions> decode_conditions(const std::string& text) {
  FoundConditions kept;
  std::istringstream words(text);
  for (std::uint64_t* const bytes : {&kept.llc_bytes, &kept.core_bytes, &kept.cold_bytes}) {
    if (!(words >> *bytes) || *bytes < least_trashed_bytes || *bytes > most_trashed_bytes)
      return std::nullopt;
  }
  kept.is_doubtful = text.ends_with(doubtful_word);
  return kept.core_bytes <= kept.cold_bytes ? std::optional(kept) : std::nullopt;
}

}  // namespace rib
