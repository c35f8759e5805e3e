#include "platform/timer.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>
#include <vector>

#include "platform/arch/loops.hpp"

namespace rib {
namespace {

struct Instant {
  Ticks ticks;
  std::int64_t ns;
};

/// Both clocks at one moment: of several tries, the one that was interrupted least.
Instant read_both_clocks() {
  Instant best{};
  Ticks narrowest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const Ticks before = tick();
    const std::int64_t ns = monotonic_ns();
    const Ticks width = tick() - before;
    if (width >= narrowest) continue;
    narrowest = width;
    best = {before + width / 2, ns};
  }
  return best;
}

/// The median of a few tries, so that one interrupt does not count.
double median_ticks(void (*loop)(std::uint64_t), std::uint64_t rounds) {
  std::array<Ticks, 5> tries{};
  for (Ticks& duration : tries) {
    const Ticks start = tick();
    loop(rounds);
    duration = tick() - start;
  }
  std::ranges::sort(tries);
  return static_cast<double>(std::max<Ticks>(tries[tries.size() / 2], 1));
}

}  // namespace

std::int64_t monotonic_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

double measure_ticks_per_ns() {
  const Instant first = read_both_clocks();
  while (monotonic_ns() - first.ns < 20'000'000) {
  }
  const Instant last = read_both_clocks();
  return static_cast<double>(last.ticks - first.ticks) / static_cast<double>(last.ns - first.ns);
}

double step_of(std::span<const Ticks> durations) {
  std::vector<Ticks> values(durations.begin(), durations.end());
  std::ranges::sort(values);
  values.resize(values.size() * 9 / 10);  // the longest were interrupted
  values.erase(std::unique(values.begin(), values.end()), values.end());
  std::vector<Ticks> cluster_starts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] - values[i - 1] > 1) cluster_starts.push_back(values[i]);
  }
  // A fractional step makes clusters of two values; wider ones mean that the timer counts single ticks.
  if (cluster_starts.size() < 2 || values.size() > 3 * cluster_starts.size()) return 1;
  std::vector<Ticks> gaps;
  for (std::size_t i = 1; i < cluster_starts.size(); ++i)
    gaps.push_back(cluster_starts[i] - cluster_starts[i - 1]);
  // Gaps of several steps, where a cluster is missing, are left out.
  const Ticks least = std::ranges::min(gaps);
  double sum = 0;
  double count = 0;
  for (const Ticks gap : gaps) {
    if (gap > least + least / 2) continue;
    sum += static_cast<double>(gap);
    ++count;
  }
  return sum / count;
}

double measure_step_ticks() {
  std::vector<Ticks> durations(4000);
  for (std::size_t i = 0; i < durations.size(); ++i) {
    const Ticks start = tick();
    for (std::size_t delay = i % 500; delay > 0; --delay) asm volatile("");
    durations[i] = tick() - start;
  }
  return step_of(durations);
}

CoreSpeed measure_core_speed(double ticks_per_ns) {
  constexpr std::uint64_t add_rounds = 500;
  constexpr std::uint64_t nop_rounds = 2000;
  return {add_rounds * loop_length * ticks_per_ns / median_ticks(run_dependent_adds, add_rounds),
          nop_rounds * loop_length * ticks_per_ns / median_ticks(run_nops, nop_rounds)};
}

}  // namespace rib
