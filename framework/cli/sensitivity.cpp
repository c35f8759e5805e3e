#include "study/sensitivity/sensitivity.hpp"

#include <fmt/format.h>

#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"

namespace rib {
namespace {

/// Those of the one operand, or else of the program that follows `--`.
std::vector<Subject> subjects_or_program(const Arguments& arguments, Request& request) {
  if (arguments.operands().empty() == arguments.passed_on().empty())
    throw InputError(
        "usage: rib sensitivity SUBJECT [options], or rib sensitivity [options] -- PROGRAM ARG...");
  const ProgramOptions options = program_options_of(arguments);
  if (arguments.operands().empty())
    return read_program(line_of(arguments.passed_on(), options.shell), options, request);
  if (options.shell || options.quantum || options.accept_status)
    throw InputError(
        "--shell, --quantum and --accept-status are for a program after --; for a subject, use --set");
  return read_subjects(arguments.operands()[0], options.assignments, request);
}

int run_sensitivity(const Arguments& arguments) {
  Lab lab(study_options_of(arguments));
  const Output output = output_of(arguments, lab.request().batch.store);
  const auto up_to = up_to_bytes(arguments, lab);
  SensitivityStudy study(lab, subjects_or_program(arguments, lab.request()), up_to);
  return drive("sensitivity", study, lab, output);
}

}  // namespace

Command sensitivity_command() {
  const std::vector<Option> options =
      study_options({{"set", "KEY=VALUE", "set a parameter, such as size=4KiB", true},
                     up_to_option(),
                     {"quantum", "TIME", "how long a program runs between interferences (default: 500us)"},
                     {"accept-status", "N", "the program may exit with this status too"},
                     {"shell", "", "have /bin/sh run the program's line"}});
  return {"sensitivity",
          "SUBJECT [--set KEY=VALUE] [options], or [options] -- PROGRAM ARG...",
          "Find what trashing a workload or a program suffers from, and from what amount",
          options,
          0,
          1,
          run_sensitivity,
          Command::AfterDashes::program};
}

}  // namespace rib
