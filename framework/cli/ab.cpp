#include "study/ab/ab.hpp"

#include <fmt/format.h>

#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "plan/quantity.hpp"

namespace rib {
namespace {

constexpr double usual_budget_ns = 30e9;
constexpr double budget_for_a_benchmark_ns = 5e9;

std::vector<Condition> parse_conditions(std::string_view text) {
  const std::vector<std::string> names = {"warm", "lukewarm", "cold"};
  std::vector<Condition> conditions;
  for (const std::string& name : split(text, ',')) {
    const auto found = std::ranges::find(names, name_key(name));
    if (found == names.end())
      throw InputError(fmt::format("there is no condition '{}'; {}", one_line(name), suggest(name, names)));
    const auto condition = static_cast<Condition>(found - names.begin());
    if (std::ranges::count(conditions, condition) == 0) conditions.push_back(condition);
  }
  if (conditions.empty()) throw InputError("name at least one of warm, lukewarm and cold");
  return conditions;
}

ab::Question question_of(const Arguments& arguments) {
  ab::Question question{arguments.parsed("under", parse_conditions).value_or(std::vector<Condition>()),
                        criteria_of(arguments), arguments.has("runs")};
  if (arguments.has("whole-runs") && arguments.has("quantum"))
    throw InputError("--whole-runs does not go with --quantum");
  if (arguments.has("uncached") && arguments.has("quantum"))
    throw InputError(
        "--uncached does not go with --quantum, since one program would fetch the files for the other");
  for (const char* const option : {"shell", "quantum", "accept-status", "uncached"}) {
    if (arguments.has(option) && !arguments.has("commands"))
      throw InputError(fmt::format("--{} is for programs; add --commands", option));
  }
  if (arguments.has("quantum")) question.pace = ab::Pace::as_given;
  if (arguments.has("whole-runs")) question.pace = ab::Pace::whole_runs;
  return question;
}

std::optional<ab::Against> against_of(const Arguments& arguments) {
  if (arguments.has("against"))
    return ab::Against{*arguments.text("against"), arguments.text("build"), arguments.all("unchanged")};
  if (arguments.has("build") || arguments.has("unchanged"))
    throw InputError("--build and --unchanged are for a revision; add --against REV");
  return std::nullopt;
}

int run_ab(const Arguments& arguments) {
  StudyOptions options = study_options_of(arguments);
  const ab::Question question = question_of(arguments);
  const Output output = output_of(arguments, options.request.batch.store);
  ProgramOptions programs = program_options_of(arguments);
  programs.uncached = arguments.all("uncached");
  ab::Sides sides = arguments.has("commands")
                        ? ab::Sides(arguments.operands(), against_of(arguments), programs, options.request)
                        : ab::Sides(arguments.operands(), against_of(arguments), programs.assignments,
                                    options.request, arguments.text("filter").value_or(""));
  if (arguments.has("whole-runs") && sides.kind() != Subject::Kind::program)
    throw InputError("--whole-runs is for programs; add --commands");
  const ab::Side& reference = sides.all().front();
  const auto benchmarks = static_cast<double>(reference.is_suite ? reference.points.size() : 0);
  options.budget_ns = arguments.parsed("budget", parse_duration_ns)
                          .value_or(std::max(usual_budget_ns, budget_for_a_benchmark_ns * benchmarks));
  options.spares_long_runs = !arguments.has("budget");
  Lab lab(std::move(options));
  ab::Study study(lab, sides, question);
  return drive("ab", study, lab, output);
}

}  // namespace

Command ab_command() {
  std::vector<Option> options = study_options(
      {{"against", "REV", "the reference is the one file or line as of this git revision"},
       {"build", "LINE", "with --against: a shell's line that builds the project, run in each tree first"},
       {"unchanged", "PATH", "with --against: vouch that this library or folder is the same for both", true},
       {"commands", "", "each subject is a program's line, in which {scratch} is an empty folder of its own"},
       {"shell", "", "have /bin/sh run the lines"},
       {"accept-status", "N", "a program may exit with this status too, as grep does with 1"},
       {"quantum", "TIME", "let programs take turns of this length, whatever they do (default: chosen)"},
       {"whole-runs", "", "compare programs by wall time, and never run two at once"},
       {"uncached", "PATH", "drop this file or folder from the page cache before each run of a program",
        true},
       {"under", "CONDITION,...", "warm, lukewarm or cold (default: warm,lukewarm; for programs, warm)"},
       {"set", "KEY=VALUE", "set or sweep a parameter of every subject, such as size=[4KiB,1MiB]", true},
       filter_option(),
       resolve_option(),
       {"budget", "TIME", "measure for at most this long (default: 30s, or 5s a benchmark if that is more)"},
       {"runs", "N", "take this many runs, instead of stopping when it knows"},
       {"repeats", "N", "turns of each subject in a run"},
       {"fail-above", "P%",
        "exit with 1 if a subject is slower by more than this, or 3 if that stays open"}});
  return {
      "ab",
      "REFERENCE OTHER... [options], or --against REV FILE [--build 'LINE'], or --commands 'LINE' 'LINE'...",
      "Let versions of some code take turns, and say which is faster, warm and lukewarm",
      options,
      1,
      many_operands,
      run_ab};
}

}  // namespace rib
