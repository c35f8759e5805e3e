#include <fmt/format.h>

#include <iostream>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "plan/quantity.hpp"
#include "run/slurm.hpp"
#include "study/sweeps.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

std::uint64_t parse_tasks(std::string_view text) {
  const std::uint64_t tasks = parse_count(text);
  if (tasks < 1 || tasks > most_tasks) throw InputError(fmt::format("must be from 1 to {}", most_tasks));
  return tasks;
}

ArrayJob array_job(const Arguments& arguments, const Agenda& agenda, const fs::path& store) {
  const std::uint64_t pieces = count_pieces(agenda.plans);
  ArrayJob job{
      .command = {fs::read_symlink("/proc/self/exe"), "run"},
      .folder = fs::current_path(),
      .tasks = std::min(arguments.parsed("tasks", parse_tasks).value_or(usual_tasks(pieces)), pieces)};
  for (const std::string& name : arguments.operands())
    job.command.push_back(name.starts_with('-') ? "./" + name : name);
  for (const Option& option : planning_options()) {
    if (option.name.starts_with("output")) continue;
    if (option.value.empty()) {
      if (arguments.has(option.name)) job.command.push_back("--" + option.name);
      continue;
    }
    for (const std::string& value : arguments.all(option.name))
      job.command.insert(job.command.end(), {"--" + option.name, value});
  }
  // Named after the batch: submitting it again continues it, and another batch gets other parts.
  Hash identity;
  identity.add(job.tasks);
  for (const Plan& plan : agenda.plans)
    identity.add(plan.experiment.name).add(plan.variant).add(plan.experiment.runs);
  job.parts = fs::path(fs::absolute(store) += ".parts") / fmt::format("{:08x}", identity.value() >> 32);
  return job;
}

/// Merges what the tasks left. Returns whether every task left a store.
bool collect(const ArrayJob& job, const fs::path& output) {
  std::vector<fs::path> stores;
  for (std::uint64_t task = 1; task <= job.tasks; ++task) {
    const fs::path store = task_store(job, task);
    if (fs::exists(store) && !fs::is_empty(store)) stores.push_back(store);
  }
  if (!stores.empty()) merge_stores(stores, output);
  return stores.size() == job.tasks;
}

int run_submit(const Arguments& arguments) {
  const Format format = arguments.format();
  Request request = request_of(arguments);
  const Agenda agenda = agenda_of(arguments, request);
  const fs::path& output = request.batch.store;
  const ArrayJob job = array_job(arguments, agenda, output);
  std::vector<std::string> sbatch = {"sbatch", "--parsable"};
  if (arguments.has("wait")) sbatch.emplace_back("--wait");
  for (const auto& extra : {arguments.all("sbatch"), arguments.passed_on()})
    sbatch.insert(sbatch.end(), extra.begin(), extra.end());

  if (arguments.has("dry-run")) {
    std::ranges::transform(sbatch, sbatch.begin(), shell_word);
    std::cout << batch_script(job) << "# Submitted with: " << one_line(join(sbatch, " ")) << '\n';
    return 0;
  }
  if (!program_exists("sbatch")) {
    throw std::runtime_error(
        "there is no sbatch here; submit from a Slurm login node, or give another scheduler rib run --shard "
        "I/N");
  }
  fs::create_directories(job.parts);
  const fs::path script = job.parts / "job.sh";
  write_file(script, batch_script(job));
  sbatch.push_back(script);
  std::cerr << fmt::format("Submitting {}; their stores and logs go to {}\n", counted(job.tasks, "task"),
                           job.parts.native());
  const ProcessResult result = run_process(sbatch);
  std::cerr << result.err;
  if (trim(result.out).empty()) throw std::runtime_error("sbatch refused the job");

  if (!arguments.has("wait")) {
    std::cout << result.out;
    std::cerr << fmt::format("When the job has ended: rib merge {}/*.db -o {}\n",
                             shell_word(job.parts.native()), shell_word(output.native()));
    return 0;
  }
  const bool whole = collect(job, output) && result.status == 0;
  if (fs::exists(output)) print_results({summarise(Store::open(output))}, format);
  if (!whole)
    std::cerr << fmt::format("rib: some tasks failed; see the logs in {}, and submit again to continue\n",
                             job.parts.native());
  return whole ? 0 : 1;
}

}  // namespace

Command submit_command() {
  std::vector<Option> options = planning_options();
  options.insert(options.end(),
                 {{"tasks", "N", "the size of the job array (default: a task for about five pieces)"},
                  {"sbatch", "OPTION", "pass this to sbatch, like those after --", true},
                  {"wait", "", "wait for the job, merge its stores and print the summary"},
                  {"dry-run", "", "print the job script; submit nothing"},
                  format_option()});
  return {"submit",
          "FILE... [-o STORE] [options] [-- SBATCH-OPTION...]",
          "Measure on a Slurm cluster, as a job array",
          options,
          1,
          many_operands,
          run_submit,
          Command::AfterDashes::words};
}

}  // namespace rib
