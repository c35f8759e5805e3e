#include "machine/probe/search/colour_count.hpp"

#include <algorithm>
#include <cmath>

namespace rib::probe {
namespace {

const double decisive_log_odds = std::log(1000.0);

double log_likelihood(const ColourTally& tally, double colours) {
  const double share = std::min(static_cast<double>(tally.known_colours) / colours, 0.999);
  return static_cast<double>(tally.evicted) * std::log(share) +
         static_cast<double>(tally.pages - tally.evicted) * std::log(1 - share);
}

double nearest_power_of_two(const ColourTally& tally) {
  const double colours =
      static_cast<double>(tally.known_colours * tally.pages) / static_cast<double>(tally.evicted);
  return std::exp2(std::round(std::log2(colours)));
}

/// Of the nearest power of two, against the likelier of its two neighbours.
double log_odds(const ColourTally& tally) {
  if (tally.evicted == 0) return 0;
  const double colours = nearest_power_of_two(tally);
  return log_likelihood(tally, colours) -
         std::max(log_likelihood(tally, colours * 7 / 8), log_likelihood(tally, colours * 9 / 8));
}

}  // namespace

std::optional<std::size_t> ColourTally::power_of_two() const {
  if (log_odds(*this) < decisive_log_odds) return std::nullopt;
  return static_cast<std::size_t>(nearest_power_of_two(*this));
}

bool ColourTally::is_open() const { return std::abs(log_odds(*this)) < decisive_log_odds; }

}  // namespace rib::probe
