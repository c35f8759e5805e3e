#include <fmt/format.h>

#include <iostream>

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
  job.parts = parts_folder(agenda.plans, job.tasks, store);
  return job;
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
  const ProcessResult result = submit(job, sbatch);
  if (!arguments.has("wait")) {
    std::cout << result.out;
    std::cerr << fmt::format("When the job has ended: rib merge {}/*.db -o {}\n",
                             shell_word(job.parts.native()), shell_word(output.native()));
    return 0;
  }
  const std::vector<fs::path> stores = task_stores(job);
  if (!stores.empty()) merge_stores(stores, output);
  const bool whole = stores.size() == job.tasks && result.status == 0;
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
