#include <fmt/format.h>

#include "cli/commands.hpp"
#include "plan/quantity.hpp"
#include "profile/driver.hpp"

namespace rib {
namespace {

profile::Choices profile_choices(const Arguments& arguments) {
  profile::Choices choices{.locks = !arguments.has("no-locks"),
                           .calls = arguments.has("calls"),
                           .lock_counters = arguments.has("lock-counters")};
  if (choices.lock_counters && !choices.locks)
    throw InputError("give --lock-counters or --no-locks, not both");
  choices.samples = arguments.parsed("samples", parse_count).value_or(choices.samples);
  if (choices.samples > profile::most_samples)
    throw InputError(
        fmt::format("--samples: at most {}; totals are exact with any number", profile::most_samples));
  return choices;
}

int run_profile(const Arguments& arguments) {
  if (!arguments.operands().empty() || arguments.passed_on().empty())
    throw InputError("put the command after --, as in: rib profile -o STORE -- xz -T2 FILE");
  const auto store = arguments.text("output");
  if (!store) throw InputError("name the store with -o STORE");
  if (arguments.text("name") == "") throw InputError("--name: a profile needs a name that is not empty");
  return profile::drive({arguments.passed_on(), *store, arguments.text("name"), arguments.all("counters"),
                         profile_choices(arguments)});
}

}  // namespace

Command profile_command() {
  return {"profile",
          "-o STORE [options] -- COMMAND...",
          "Measure the locks, library calls and regions of a program",
          {{"output,o", "STORE", "the store to add this run to"},
           {"calls", "", "also time calls for I/O, memory and threads"},
           {"counters", "EVENT,...", "count these in each region and call", true},
           {"lock-counters", "", "read the CPU time and the counters around each hold of a lock too"},
           {"no-locks", "", "leave locks alone, so that they add nothing to regions"},
           {"samples", "N", "how many passes through regions each thread keeps (default: 4096)"},
           {"name", "NAME", "what the profile is called (default: the program's name)"}},
          0,
          many_operands,
          run_profile,
          Command::AfterDashes::words};
}

}  // namespace rib
