#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "plan/plan.hpp"
#include "run/shard.hpp"
#include "run/unit.hpp"
#include "store/records.hpp"

namespace rib {

struct BatchOptions {
  std::filesystem::path store;
  std::filesystem::path scratch;
  Cpu cpu;
  bool resume = false;  ///< add only what the store lacks of `runs`
  Shard shard;
  std::optional<double> precision;  ///< decides the number of runs instead
  double deadline_ns = never_ns;    ///< on the monotonic clock
  double timeout_ns = never_ns;
};

struct BatchResult {
  std::vector<ExperimentRecord> experiments;  ///< as stored, one for each plan
  std::size_t failures = 0;
  int signal = 0;  ///< that stopped it
};

/// Measures the plans into the store, one worker at a time, and commits after each.
BatchResult run_batch(std::span<const Plan> plans, std::vector<ExperimentRecord> records,
                      const BatchOptions& options);

/// For each plan and point, how many runs `run_batch` would take; with a precision, in its pilot.
std::vector<std::vector<std::uint64_t>> runs_to_take(std::span<const Plan> plans,
                                                     std::span<const ExperimentRecord> records,
                                                     const BatchOptions& options);

/// One point of a plan, as a worker is to measure it in the given run.
JobPoint job_point(const Plan& plan, std::size_t position, std::uint64_t run, const Cpu& cpu);

}  // namespace rib
