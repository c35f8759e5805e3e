#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "base/output.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "plan/quantity.hpp"
#include "study/explain/study.hpp"

namespace rib {
namespace {

int run_explain(const Arguments& arguments) {
  StudyOptions options = study_options_of(arguments);
  const Output output = output_of(arguments, options.request.batch.store);
  const auto read_after = [&](const std::string& text) { return explain::read_after(text, options.request); };
  explain::Question question{
      .operand = arguments.operands()[0],
      .after = arguments.parsed("after", read_after).value_or(explain::After::of(Condition::lukewarm)),
      .budget_ns = arguments.parsed("budget", parse_duration_ns),
      .footprint_file = arguments.text("footprint"),
      .folded_file = arguments.text("folded"),
      .folder = output.pictures.folder};
  for (const auto& file : {question.footprint_file, question.folded_file}) {
    if (file && !options.is_dry_run) declare_output(*file);
  }
  question.subjects = read_subjects(question.operand, arguments.all("set"), options.request);
  for (const std::string option : {"set", "plugin", "flags"}) {
    for (const std::string& value : arguments.all(option))
      question.ab_options += fmt::format(" --{} {}", option, shell_word(hide_secrets(value)));
  }
  options.awake |= question.after.awake;
  Lab lab(std::move(options));
  explain::Study study(lab, std::move(question));
  return drive("explain", study, lab, output);
}

}  // namespace

Command explain_command() {
  const std::vector<Option> options = study_options(
      {{"after", "WHAT", "lukewarm (the default), cold, a time to wait such as 1ms, or an experiment file"},
       {"set", "KEY=VALUE", "set a parameter, such as size=4KiB", true},
       {"budget", "TIME", "take at most about this long (default: 60s for each point)"},
       {"folded", "FILE", "write the extra time by stack to this file, as flame-graph tools read it"},
       {"footprint", "FILE", "write every line that a call touches to this CSV file"}});
  return {"explain",
          "SUBJECT [--after WHAT] [options]",
          "Find why a call is slower when it is not warm, and where in its code",
          options,
          1,
          1,
          run_explain};
}

}  // namespace rib
