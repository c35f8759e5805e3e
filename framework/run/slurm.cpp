#include "run/slurm.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/output.hpp"
#include "base/text.hpp"

namespace rib {

std::uint64_t usual_tasks(std::uint64_t pieces) {
  return std::min({std::max<std::uint64_t>((pieces + 4) / 5, 2), pieces, most_tasks});
}

std::filesystem::path parts_folder(std::span<const Plan> plans, std::uint64_t tasks,
                                   const std::filesystem::path& store) {
  Hash identity;
  identity.add(tasks);
  for (const Plan& plan : plans)
    identity.add(plan.experiment.name).add(plan.variant).add(plan.experiment.runs);
  return (std::filesystem::absolute(store) += ".parts") / fmt::format("{:08x}", identity.value() >> 32);
}

std::vector<std::filesystem::path> task_stores(const ArrayJob& job) {
  std::vector<std::filesystem::path> stores;
  for (std::uint64_t task = 1; task <= job.tasks; ++task) {
    const std::filesystem::path store = job.parts / fmt::format("{}.db", task);
    if (std::filesystem::exists(store) && !std::filesystem::is_empty(store)) stores.push_back(store);
  }
  return stores;
}

// No text of the user's goes into an #SBATCH line, where quoting follows other rules.
std::string batch_script(const ArrayJob& job) {
  std::vector<std::string> words(job.command.size());
  std::ranges::transform(job.command, words.begin(), shell_word);
  return fmt::format(R"(#!/bin/sh
#SBATCH --job-name=rib
#SBATCH --array=1-{0}
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --output=/dev/null
part={1}/"$SLURM_ARRAY_TASK_ID"
exec >>"$part.log" 2>&1
cd {2} || exit
export RIB_MACHINE="$SLURMD_NODENAME"
# exec, so that rib itself gets the SIGTERM before the time limit. A requeued task resumes.
exec {3} --resume --shard "$SLURM_ARRAY_TASK_ID/{0}" --output "$part.db"
)",
                     job.tasks, shell_word(job.parts.native()), shell_word(job.folder.native()),
                     join(words, " "));
}

ProcessResult submit(const ArrayJob& job, std::vector<std::string> sbatch) {
  if (!program_exists("sbatch")) {
    throw std::runtime_error(
        "there is no sbatch here; submit from a Slurm login node, or give another scheduler rib run --shard "
        "I/N");
  }
  std::filesystem::create_directories(job.parts);
  // The script holds the values of --set as they were typed.
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  write_output(sbatch.emplace_back(job.parts / "job.sh"), batch_script(job));
  umask(mask);
  fmt::print(stderr, "Submitting {}; their stores and logs go to {}\n", counted(job.tasks, "task"),
             job.parts.native());
  ProcessResult result = run_process(sbatch);
  fmt::print(stderr, "{}", result.err);
  if (trim(result.out).empty()) throw std::runtime_error("sbatch refused the job");
  return result;
}

}  // namespace rib
