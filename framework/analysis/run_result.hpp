#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/statistics.hpp"
#include "store/store.hpp"

namespace rib {

/// One run of one point and phase, reduced to its medians.
struct RunResult {
  std::int64_t samples = 0;  ///< of the measured role
  double ns = unknown;
  double ns_per_op = unknown;
  double baseline_ns = unknown;
  double slowdown = unknown;       ///< the median of paired ratios
  double idle_slowdown = unknown;  ///< likewise
  double interfere_ns = unknown;
  std::vector<double> figures;
  double step_ns = 0;
  double floor_ns = 0;
  Conditions conditions;
  std::string flags;
  std::vector<double> counted_ns;  ///< the time in each pass with counters
};

/// Null if there is none. Pass 1 is the one without counters.
const SeriesRecord* find_series(const MeasurementRecord& measurement, const std::string& phase,
                                std::string_view role, std::int64_t pass = 1);

RunResult reduce_run(const Store& store, const MeasurementRecord& measurement, const std::string& phase,
                     std::span<const std::string> figures);

/// One field of each run.
std::vector<double> each_run(std::span<const RunResult> runs, double RunResult::*field);

}  // namespace rib
