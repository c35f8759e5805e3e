#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "stats/statistics.hpp"
#include "store/store.hpp"

namespace rib {

/// One run of one point and phase, reduced to its medians.
struct RunResult {
  std::int64_t samples = 0;  ///< of the measured arm
  double ns = unknown;
  double mean_ns = unknown;
  double ns_per_op = unknown;
  double baseline_ns = unknown;
  // The contrasts of an ordinary experiment, each with the baseline.
  double slowdown = unknown;
  double idle_slowdown = unknown;
  double undisturbed_slowdown = 1;  ///< differs from 1 only if the baseline is another workload
  double interfere_ns = unknown;
  double trend = unknown;  ///< the last third of the samples over the first
  std::int64_t segments = 1;
  std::vector<double> figures;
  double step_ns = 0;
  double floor_ns = 0;
  Circumstances circumstances;
  std::string flags;
  std::vector<double> counted_ns;  ///< the time in each pass with counters
};

/// Null if there is none. Pass 1 is the one without counters.
const SeriesRecord* find_series(const MeasurementRecord& measurement, const std::string& phase,
                                std::string_view arm, std::int64_t pass = 1);

/// The samples of one run and phase, read when they are first asked for.
class RunSamples {
 public:
  RunSamples(const Store& store, const MeasurementRecord& measurement, const std::string& phase)
      : store_(store), measurement_(measurement), phase_(phase) {}

  /// Empty if the run has no such arm.
  const std::vector<double>& ticks(std::string_view arm);
  /// The run's value of a contrast; unknown if it has too few samples for that kind. It may be that of
  /// one of several equal stretches of the run.
  double value_of(const Contrast& contrast, std::size_t stretch = 0, std::size_t stretches = 1);

  /// Also adds the arm's times to `tail`.
  RunResult reduce(const ExperimentRecord& experiment, Tail& tail, std::string_view own_arm = arm::measured);

 private:
  /// Of a typical sample.
  [[nodiscard]] double operations(std::string_view arm) const;

  const Store& store_;
  const MeasurementRecord& measurement_;
  const std::string& phase_;
  std::map<std::string, std::vector<double>, std::less<>> ticks_;
};

/// One field of each run.
std::vector<double> each_run(std::span<const RunResult> runs, double RunResult::*field);

}  // namespace rib
