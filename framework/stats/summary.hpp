#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "stats/run_result.hpp"
#include "stats/statistics.hpp"
#include "store/store.hpp"

namespace rib {

/// The reason of a row that could be measured, and has no run.
inline constexpr std::string_view not_measured_yet = "not measured yet; continue with --resume";

/// The same in a study, which cannot be resumed.
inline constexpr std::string_view not_measured =
    "it was not measured, since the budget ended or rib was stopped";

/// One point and phase, over all its runs.
struct PointSummary {
  std::vector<Cell> parameters;
  std::string phase;
  std::string status;
  std::string reason;
  std::vector<RunResult> runs;
  std::int64_t samples = 0;
  Estimate ns;
  Estimate mean_ns;
  double p99_ns = unknown;  ///< of all the runs' samples together
  Estimate ns_per_op;
  Estimate baseline_ns;
  Estimate slowdown;
  Estimate idle_slowdown;
  Estimate interfere_ns;
  std::vector<Estimate> figures;  ///< one for each of the experiment's
  std::vector<std::string> flags;
  bool is_unmeasured = false;
  bool has_error = false;                      ///< it skipped itself with one
  std::int64_t point = 0;                      ///< its id in the store
  std::map<std::string, std::string> written;  ///< as in PointRecord

  [[nodiscard]] bool has(std::string_view flag) const { return std::ranges::count(flags, flag) > 0; }
  /// Empty for the one phase of a workload that declares none.
  [[nodiscard]] std::string named_phase() const { return phase == "main" ? "" : phase; }
};

struct ExperimentSummary {
  ExperimentRecord experiment;
  std::vector<PointSummary> rows;
  WorkerRecord last_worker;

  /// Whether some sample is more than one operation.
  [[nodiscard]] bool has_operations() const;
};

/// Fills in the estimates and flags of a row from its `runs`.
void combine_runs(PointSummary& row, std::size_t figures);
/// The row's slowdown, at another confidence than 95%.
Estimate slowdown_of(const PointSummary& row, double confidence);

/// The one warm time of rows that differ only in their interference. Each row's own time moves with the
/// core's speed when it was taken, so its time beside the others is this times its paired slowdown.
double common_baseline_ns(std::span<const PointSummary* const> rows);

/// Only the measurements `after` that one count.
ExperimentSummary summarise(const Store& store, const ExperimentRecord& experiment, std::int64_t after = 0);
enum class Calibration { included, left_out };
std::vector<ExperimentSummary> summarise(const Store& store, Calibration calibration = Calibration::included);

}  // namespace rib
