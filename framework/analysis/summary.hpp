#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/run_result.hpp"
#include "analysis/statistics.hpp"
#include "store/store.hpp"

namespace rib {

/// One point and phase, over all its runs.
struct PointSummary {
  std::vector<Cell> parameters;
  std::string phase;
  std::string status;
  std::string reason;
  std::vector<RunResult> runs;
  std::int64_t samples = 0;
  Estimate ns;
  Estimate ns_per_op;
  Estimate baseline_ns;
  Estimate slowdown;
  Estimate idle_slowdown;
  Estimate interfere_ns;
  std::vector<Estimate> figures;  ///< one for each of the experiment's
  std::vector<std::string> flags;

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

/// With `latest_runs`, only that many of each point count, and none if the last attempt went wrong.
ExperimentSummary summarise(const Store& store, const ExperimentRecord& experiment,
                            std::optional<std::size_t> latest_runs = {});
std::vector<ExperimentSummary> summarise(const Store& store);

}  // namespace rib
