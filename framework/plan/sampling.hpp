#pragma once

// What one repeat of a point consists of. The worker follows it; the planner prices it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "counters/request.hpp"
#include "plan/point.hpp"

namespace rib {

/// How long a workload must run to be at full speed whatever came before. Caches refill in a few calls, but a
/// core that has not used its vector units for a while throttles them, and recovers over milliseconds.
inline constexpr double settle_ns = 5e6;

/// The untimed calls that bring a workload back to its warm state after it was kept from running for
/// `away_ns`. A call that is long anyway warms itself as it goes.
inline std::uint64_t rewarm_calls(double call_ns, double away_ns) {
  if (call_ns > 10 * settle_ns) return 0;
  const double each_ns = std::max(call_ns, 10.0);
  const double for_predictors = std::clamp(2e6 / each_ns, 2.0, 32.0);
  const double for_throttles = std::min(2 * away_ns, settle_ns) / each_ns;
  return static_cast<std::uint64_t>(std::ceil(std::max(for_predictors, for_throttles)));
}

/// Where the samples of one pass lie in the buffer: in the order taken, by repeat, then role, then phase.
struct SampleLayout {
  enum RoleIndex : std::size_t { measured, baseline, idle };
  enum Word : std::size_t { ticks, operations, interfere_ticks, first_figure };

  explicit SampleLayout(const Point& point, std::span<const std::string> counters = {})
      : phases(point.measured().type->phases()) {
    for (const Figure& figure : point.measured().type->declaration.figures) figures.push_back(figure.name);
    for (const Stage& stage : point.stages) {
      if (stage.runs_alongside()) figures.push_back(stage.name + ".ops_per_s");
    }
    first_count = sample_words();
    for (const std::string& name : counters) figures.insert(figures.end(), {name, name + "_bracket"});
    const bool takes_turns = std::ranges::count(point.stages, interleaved, &Stage::placement) > 0;
    roles = takes_turns ? 3 : std::min<std::size_t>(point.stages.size(), 2);
  }

  [[nodiscard]] std::size_t sample_words() const { return first_figure + figures.size(); }
  [[nodiscard]] std::size_t repeat_words() const { return roles * phases.size() * sample_words(); }
  /// From the start of a repeat.
  [[nodiscard]] std::size_t offset(std::size_t role, std::size_t phase) const {
    return (role * phases.size() + phase) * sample_words();
  }

  std::size_t roles = 1;  ///< measured; then a baseline, if there is a slowdown; then idle, if time passes
  std::vector<std::string> phases;
  /// The workload's own; each co-runner's throughput; each event's count and the bracket's share of it.
  std::vector<std::string> figures;
  std::size_t first_count = 0;  ///< the word of a sample
};

/// The pass without counters, and then those with.
inline std::vector<SampleLayout> layouts_of(const Point& point, std::span<const counters::Pass> passes) {
  std::vector<SampleLayout> layouts = {SampleLayout(point)};
  for (const counters::Pass& pass : passes) layouts.emplace_back(point, pass.names);
  return layouts;
}

/// The words that one repeat takes in all passes together.
inline std::size_t repeat_words(const Point& point, std::span<const counters::Pass> passes) {
  std::size_t words = 0;
  for (const SampleLayout& layout : layouts_of(point, passes)) words += layout.repeat_words();
  return words;
}

}  // namespace rib
