#pragma once

#include <functional>
#include <vector>

#include "cli/arguments.hpp"
#include "plan/plan.hpp"
#include "run/batch.hpp"

namespace rib {

/// The options that say what to measure and where, which `run` and `submit` share.
std::vector<Option> planning_options();
/// The CPU that `--cpu` names, or else the best one.
Cpu chosen_cpu(const Arguments& arguments);

/// All that a command line asks to measure, checked. Nothing has been written.
struct PlannedBatch {
  BatchOptions options;
  std::vector<Plan> plans;
  std::vector<ExperimentRecord> records;  ///< one for each plan
};

PlannedBatch plan_batch(const Arguments& arguments);
/// The same for experiments that a command writes itself, in place of its operands.
PlannedBatch plan_batch(const Arguments& arguments,
                        const std::function<std::vector<ExperimentFile>(const Cpu&)>& files_for);

/// Ends the process by the signal that stopped a batch, so that a script which runs rib in a loop stops too.
void end_if_signalled(const BatchResult& result);

/// Lists the points, with their memory and estimated time.
void print_dry_run(const PlannedBatch& batch, Format format);

}  // namespace rib
