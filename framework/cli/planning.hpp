#pragma once

// The options of the commands that measure.

#include <optional>
#include <vector>

#include "cli/arguments.hpp"
#include "stats/verdict.hpp"
#include "study/driver.hpp"
#include "study/program.hpp"

namespace rib {

/// The options that say what to measure and where, which `run` and `submit` share.
std::vector<Option> planning_options();
/// Those of them that every study takes, and its own before them.
std::vector<Option> study_options(std::vector<Option> own);
Option up_to_option();
Option flags_option();
Option main_argument_option();
Option filter_option();
Option resolve_option();

/// Makes --flags and --main-arg hold for every plug-in of this command. `request_of` does that too.
void apply_plugin_options(const Arguments& arguments);

/// The CPU that `--cpu` names, or else the best one.
Cpu chosen_cpu(const Arguments& arguments);

/// Checks that the store could be written, unless this is a dry run.
Request request_of(const Arguments& arguments);
StudyOptions study_options_of(const Arguments& arguments);
Output output_of(const Arguments& arguments, const std::filesystem::path& store,
                 std::optional<Format> format = std::nullopt);
ProgramOptions program_options_of(const Arguments& arguments);
Criteria criteria_of(const Arguments& arguments);
std::optional<std::uint64_t> up_to_bytes(const Arguments& arguments, Lab& lab);

/// The experiment files that the operands name, with what the options change in them.
Agenda agenda_of(const Arguments& arguments, Request& request);

}  // namespace rib
