#pragma once

// The plainest study: experiment files, measured as they are written.

#include <optional>
#include <span>
#include <vector>

#include "run/batch.hpp"
#include "stats/summary.hpp"

namespace rib {

struct SweepOptions {
  Shard shard;
  std::optional<double> precision;  ///< decides the number of runs instead
};

/// What it begins with, before any runs that the store has are taken off.
Runs first_runs_of(const Agenda& agenda, const SweepOptions& options);

/// Returns a summary for each plan, of all the runs that the store then has.
std::vector<ExperimentSummary> measure_sweeps(Batch& batch, const Agenda& agenda,
                                              const SweepOptions& options);

/// Gives the store's `summary` table the rows of experiments and probes that it lacks. `known` spares some
/// work.
void renew_summary_table(Store& store, std::span<const ExperimentSummary> known = {});

/// Checks every source, then adds each to `output`. An empty file is passed over with a warning.
void merge_stores(std::vector<std::filesystem::path> sources, const std::filesystem::path& output);

}  // namespace rib
