#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "study/catalogue.hpp"

namespace rib {
namespace {

int run_list(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::string what = arguments.operands().empty() ? "" : name_key(arguments.operands()[0]);
  const std::vector<std::string> known = {"workloads", "experiments", "counters"};
  if (!what.empty() && std::ranges::count(known, what) == 0) {
    throw InputError(fmt::format("there is no list of '{}'; {}", one_line(what), suggest(what, known)));
  }
  if (what == "counters") {
    list_counters(chosen_cpu(arguments).id, format);
    return 0;
  }
  apply_plugin_options(arguments);
  if (what != "experiments") list_workloads(arguments.all("plugin"), format);
  if (what == "experiments" || (what.empty() && is_for_people(format))) list_experiments(format);
  return 0;
}

}  // namespace

Command list_command() {
  return {"list",
          "[workloads|experiments|counters]",
          "Show what there is to measure, with parameters",
          {{"plugin", "FILE", "also list the workloads of a C++ or C source, or a shared object", true},
           flags_option(),
           main_argument_option(),
           {"cpu", "N", "the CPU on which counters are tried"},
           format_option()},
          0,
          1,
          run_list};
}

}  // namespace rib
