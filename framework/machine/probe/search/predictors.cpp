#include "machine/probe/search/predictors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/probe/search/knee.hpp"
#include "machine/probe/search/step.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t least_jumps = 64;
constexpr std::size_t most_jumps = 65'536;
constexpr std::size_t usual_jump_stride = 32;
constexpr std::size_t least_period = 32;
constexpr std::size_t most_period = 262'144;

/// Smaller buffers and the L1i make low steps on the way. The last buffer's is most of the whole rise.
Knee jump_knee(Observer& observer, std::size_t stride) {
  const auto cycles = [&observer, stride](std::size_t count) {
    const double time = observer.cycles(jump_row(count, stride), 3);
    if (stride == usual_jump_stride) observer.record(curve::jump_row, count, time);
    return time;
  };
  const double hit_cycles = cycles(least_jumps);
  const double rise_cycles = std::max((cycles(most_jumps) - hit_cycles) * 0.4, hit_cycles);
  return Knee({cycles, least_jumps, most_jumps, rise_cycles, "jumps"});
}

}  // namespace

Capacity find_btb_entries(Observer& observer) {
  const Knee knee = jump_knee(observer, usual_jump_stride);
  const Capacity entries = knee.firm_range();
  // The step of a cache would move by a factor of two. Some buffers hold fewer of the closer jumps.
  for (const std::size_t stride : {usual_jump_stride / 2, usual_jump_stride * 2}) {
    if (std::abs(std::log2(jump_knee(observer, stride).half_count() / knee.half_count())) < 0.4)
      return entries;
  }
  throw Inconclusive(fmt::format("the step near {:.0f} jumps moves with their distance", knee.half_count()));
}

Capacity find_branch_pattern(Observer& observer) {
  const auto cycles = [&](std::size_t period) {
    // Some patterns are easier than others.
    std::vector<double> times(3);
    for (double& time : times)
      time = observer.cycles({Routine::Kind::repeating_branch, period, observer.random()()}, 2);
    observer.record(curve::branch_period, period, median(times));
    return median(times);
  };
  const double learnt_cycles = cycles(least_period);
  const double guessed_cycles = observer.cycles({Routine::Kind::random_branch, 0, observer.random()()}, 9);
  if (guessed_cycles < 1.5 * learnt_cycles) throw Inconclusive("a short pattern is hardly quicker than none");
  const auto share = [&](std::size_t period) {
    return (cycles(period) - learnt_cycles) / (guessed_cycles - learnt_cycles);
  };

  constexpr double low_share = 0.4;
  constexpr double high_share = 0.6;
  std::size_t low = least_period;
  while (share(2 * low) < low_share) {
    low *= 2;
    if (low == most_period) throw Inconclusive(fmt::format("even a period of {} is learnt", most_period));
  }
  std::size_t usable = low;
  for (std::size_t period = next_capacity(low); period <= 2 * low; period = next_capacity(period)) {
    const double missed = share(period);
    if (missed < low_share) low = period;
    if (missed < 0.5) usable = period;
    if (missed >= high_share) return {usable, low, period};
    if (period >= 2 * most_period) break;
  }
  throw Inconclusive(fmt::format("the time rises too gradually from a period of {}", low));
}

}  // namespace rib::probe
