#include "machine/probe/stopwatch.hpp"

#include <array>
#include <numeric>

namespace rib::probe {
namespace {

/// A mean, since a coarse timer reads an empty bracket as either nothing or a whole step.
double measure_floor_ticks() {
  std::array<Ticks, 1000> brackets{};
  for (Ticks& bracket : brackets) {
    const Ticks start = tick();
    bracket = tick() - start;
  }
  std::ranges::sort(brackets);
  constexpr std::size_t uninterrupted = 950;
  return std::accumulate(brackets.begin(), brackets.begin() + uninterrupted, 0.0) / uninterrupted;
}

}  // namespace

Stopwatch::Stopwatch() : ticks_per_ns_(measure_ticks_per_ns()), floor_ticks_(measure_floor_ticks()) {}

}  // namespace rib::probe
