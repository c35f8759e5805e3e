#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "stats/summary.hpp"

namespace rib::test {

inline RunResult run_of(double ns, double slowdown = unknown, double speed = 10) {
  return {.samples = 20,
          .ns = ns,
          .baseline_ns = ns / slowdown,
          .slowdown = slowdown,
          .circumstances = {.nops_per_ns = speed}};
}

inline PointSummary row_of(std::vector<RunResult> runs, std::int64_t parameter = 0) {
  PointSummary row{.parameters = {parameter}, .phase = "main", .status = "ok", .runs = std::move(runs)};
  combine_runs(row, 0);
  return row;
}

/// Draws runs of a workload, each with a bias of its own, as a page mapping gives it.
class Simulation {
 public:
  double noise(double deviation) { return std::exp(deviation * std::normal_distribution<double>()(random_)); }

  /// From paired samples that share a drifting speed, and are sometimes interrupted.
  RunResult paired_run(double slowdown) {
    const double bias = noise(0.05);
    std::vector<double> measured;
    std::vector<double> baseline;
    for (int i = 0; i < 15; ++i) {
      const double drift = random_() % 3 == 0 ? 1.7 : 1;
      const auto time = [&] { return 1000 * drift * noise(0.03) * (random_() % 30 == 0 ? 20 : 1); };
      measured.push_back(time() * slowdown * bias);
      baseline.push_back(time());
    }
    return run_of(median(measured), median_ratio(measured, baseline));
  }

  /// On a core that is slow in this share of the runs, which costs the workload a factor
  /// of 1.6^`sensitivity`.
  std::vector<RunResult> timed_runs(double ns, double slow_share, double sensitivity) {
    std::vector<RunResult> runs;
    for (int i = 0; i < 20; ++i) {
      const double slowness = std::bernoulli_distribution(slow_share)(random_) ? 1.6 : 1;
      runs.push_back(
          run_of(ns * std::pow(slowness, sensitivity) * noise(0.03), unknown, 10 / slowness * noise(0.01)));
    }
    return runs;
  }

  /// On a core whose sibling is idle in this share of the runs. Any use of it nearly doubles the time.
  std::vector<RunResult> throttled_runs(double ns, double idle_share, int count) {
    std::vector<RunResult> runs;
    for (int i = 0; i < count; ++i) {
      const bool idle = std::bernoulli_distribution(idle_share)(random_);
      const double speed = idle ? 17 * noise(0.01) : std::uniform_real_distribution(8.5, 16.0)(random_);
      runs.push_back(run_of(ns * (idle ? 1 : 1.8) * noise(0.05), unknown, speed));
    }
    return runs;
  }

 private:
  std::mt19937_64 random_{2024};
};

inline bool covers(const Estimate& estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

inline ExperimentSummary experiment_of(std::vector<PointSummary> rows, const std::string& variant = "a",
                                       const std::string& started = "1") {
  return {{.name = "E", .variant = variant, .parameters = {{"measure.size"}}},
          std::move(rows),
          {.started = started}};
}

}  // namespace rib::test
