#include "machine/probe/search/reorder_buffer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/probe/search/step.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t least_window = 16;
constexpr std::size_t most_window = 2048;
/// Two misses in a row take up to twice as long as two at once; the instructions between add to both.
constexpr double least_serial_ratio = 1.25;

/// The most instructions, from one load to the other, with which the two overlap.
std::size_t find_window(Observer& observer, Routine::Kind kind, std::string_view curve) {
  // The time of memory drifts, and differs from line to line, so each look has lines of its own.
  const auto cycles = [&](std::size_t window, std::size_t looks = 3) {
    std::vector<double> times(looks);
    for (double& time : times) time = observer.cycles({kind, window - 2, observer.random()()}, 2);
    observer.record(curve, window, median(times));
    return median(times);
  };
  double low_cycles = cycles(least_window);
  for (std::size_t low = least_window; low < most_window;) {
    std::size_t high = next_capacity(next_capacity(low));
    const double high_cycles = cycles(high);
    if (high_cycles < least_serial_ratio * low_cycles ||
        cycles(high, 7) < least_serial_ratio * cycles(low, 7)) {
      low = high;
      low_cycles = high_cycles;
      continue;
    }
    // A point on the way shows the upper level on the curve.
    cycles(2 * high);
    while (high - low > 1) {
      const std::size_t middle = (low + high) / 2;
      (cycles(middle, 5) < (low_cycles + high_cycles) / 2 ? low : high) = middle;
    }
    const std::size_t nudge = std::max<std::size_t>(low / 128, 1);
    if (cycles(high + nudge, 7) >= least_serial_ratio * cycles(low - nudge, 7)) return low;
    throw Inconclusive(fmt::format("the step near {} instructions is not sharp", low));
  }
  throw Inconclusive(fmt::format("the time has no step up to {} instructions", most_window));
}

}  // namespace

Capacity find_reorder_buffer(Observer& observer) {
  const std::size_t nops = find_window(observer, Routine::Kind::loads_around_nops, curve::nop_gap);
  const std::size_t zeroing = find_window(observer, Routine::Kind::loads_around_zeroing, curve::zeroing_gap);
  const auto [fewer, more] = std::minmax(nops, zeroing);
  // A core may keep a few entries back, so the buffer is the first capacity that holds the window.
  const std::size_t slack = std::max<std::size_t>(more / 128, 1);
  const std::size_t high = next_capacity(more - slack - 1);
  if (high <= fewer + slack) return Capacity::exactly(high);
  if (high <= 2 * fewer) return {fewer, fewer, high};
  throw Inconclusive(fmt::format("{} NOPs fit, but {} instructions that clear a register", nops, zeroing));
}

}  // namespace rib::probe
