#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "plan/plan.hpp"

namespace rib {

/// Slurm's highest array index is 1000 unless a site raises it.
inline constexpr std::uint64_t most_tasks = 1000;

/// A job array in which task I runs `command` on shard I, into a store of its own.
struct ArrayJob {
  std::vector<std::string> command;  ///< `rib run` with its files and options
  std::filesystem::path folder;      ///< where the command is run
  std::filesystem::path parts;       ///< for the tasks' stores and logs
  std::uint64_t tasks = 1;
};

/// Enough for a task to have about five runs of its points, and so an interval on its own node.
std::uint64_t usual_tasks(std::uint64_t pieces);

std::string batch_script(const ArrayJob& job);
/// It is named after the batch: submitting that again continues it, and another batch gets other parts.
std::filesystem::path parts_folder(std::span<const Plan> plans, std::uint64_t tasks,
                                   const std::filesystem::path& store);
/// Gives the script to `sbatch`, which is that command with its options. Throws if the job is refused.
ProcessResult submit(const ArrayJob& job, std::vector<std::string> sbatch);
/// Those that the tasks have left.
std::vector<std::filesystem::path> task_stores(const ArrayJob& job);

}  // namespace rib
