#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "machine/probe/search/detect.hpp"
#include "plan/quantity.hpp"
#include "study/probing.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

int run_probe(const Arguments& arguments) {
  const Format format = arguments.format();
  ProbeOptions options{chosen_cpu(arguments),
                       arguments.parsed("budget", parse_duration_ns).value_or(probe::default_budget_ns),
                       arguments.has("front-end"), arguments.has("memory")};
  const std::optional<std::string> output = arguments.text("output");
  if (output) Store::require_writable(*output);
  if (const auto scratch = arguments.text("scratch")) {
    if (!arguments.has("costs")) throw InputError("--scratch is for the major fault of --costs");
    require_writable_file(fs::path(*scratch) / "rib-scratch");
    options.scratch = fs::absolute(*scratch);
  } else if (arguments.has("costs")) {
    options.scratch = output ? fs::absolute(*output).parent_path() : fs::current_path();
  }

  probe_machine(options, output, format);
  return 0;
}

}  // namespace

Command probe_command() {
  return {
      "probe",
      "[-o STORE] [options]",
      "Find the sizes, ways and latencies of caches and TLBs by timing",
      {{"output,o", "STORE", "keep the answers and their curves, for rib summary, compare and plot"},
       {"costs", "", "also measure bandwidths, faults, calls and switches"},
       {"front-end", "", "also measure predictors, the reorder buffer and instruction fetch"},
       {"memory", "", "also measure large sets, loaded latency, all cores, their pairs and the prefetcher"},
       {"budget", "TIME", "how long to wait for a quiet core (default: 17s)"},
       {"cpu", "N", "the CPU to examine (default: the one that rib run takes)"},
       {"scratch", "DIR", "the disk for the major fault (default: beside the store, or here)"},
       format_option()},
      0,
      0,
      run_probe};
}

}  // namespace rib
