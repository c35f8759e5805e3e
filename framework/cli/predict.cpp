#include "study/predict/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "plan/quantity.hpp"
#include "study/predict/commands.hpp"
#include "study/predict/pipeline.hpp"
#include "study/predict/stored.hpp"

namespace rib {
namespace {

/// A list for each file. Files of one name are numbered, since the name tells their experiments apart.
std::vector<std::vector<Subject>> read_subject_files(std::span<const std::string> operands,
                                                     const Arguments& arguments, Request& request) {
  std::vector<std::vector<Subject>> files;
  std::map<std::string, int> uses;
  for (const std::string& operand : operands) {
    for (std::vector<Subject>& subjects : read_subject_lists(operand, arguments.all("set"), request)) {
      if (const int use = ++uses[subjects.front().name]; use > 1) {
        for (Subject& subject : subjects) subject.name += fmt::format(" #{}", use);
      }
      files.push_back(std::move(subjects));
    }
  }
  return files;
}

std::vector<Subject> read_in_a_row(std::span<const std::string> operands, const Arguments& arguments,
                                   Request& request) {
  std::vector<Subject> all;
  for (std::vector<Subject>& file : read_subject_files(operands, arguments, request))
    std::ranges::move(file, std::back_inserter(all));
  return all;
}

std::vector<prediction::Side> read_sides(const Arguments& arguments, Request& request) {
  const std::span operands(arguments.operands());
  if (arguments.has("all")) return prediction::sides_of(read_subject_files(operands, arguments, request));
  const std::vector<Subject> victims = read_in_a_row(operands.first(1), arguments, request);
  return prediction::sides_of(victims, read_subject_files(operands.subspan(1), arguments, request),
                              arguments.has("together"));
}

int predict_from_store(const Arguments& arguments) {
  for (const Option& option : predict_command().options) {
    const std::string name = option.name.substr(0, option.name.find(','));
    if (arguments.has(name) && name != "from" && name != "format" && name != "plots" && name != "png")
      throw InputError(fmt::format("--from measures nothing, so it does not go with --{}", name));
  }
  if (!arguments.operands().empty())
    throw InputError("--from takes one store and no subject; rib merge joins stores");
  const std::string path = *arguments.text("from");
  const Store store = Store::open(path);
  const Output output = output_of(arguments, path);
  const prediction::StoredPairs stored = prediction::pairs_in(store.answers());
  print_notes(stored.notes);
  if (stored.pairs.empty())
    throw InputError(fmt::format(
        "{} holds no victim and neighbour of one machine; add them with rib predict --all SUBJECT... -o {}",
        path, shell_word(path)));
  const Findings findings = prediction::findings_of(stored.pairs);
  print_findings(findings, output.format);
  output.pictures.draw(findings.answers.front().charts);
  return 0;
}

std::vector<std::uint64_t> parse_batches(std::string_view text) {
  constexpr std::size_t most_batches = 32;
  std::vector<std::uint64_t> batches;
  for (const std::string& item : split(trim(text), ',')) {
    batches.push_back(parse_count(item));
    require_allowed(count_parameter("batch", 1, "").at_least(1).at_most(100'000), batches.back());
  }
  if (batches.empty() || batches.size() > most_batches)
    throw InputError(fmt::format("give from 1 to {} sizes, as in 1,8,64", most_batches));
  return batches;
}

int predict_pipeline(const Arguments& arguments, Lab& lab, const Output& output) {
  const auto batches =
      arguments.parsed("batch", parse_batches).value_or(std::vector<std::uint64_t>{1, 8, 64});
  prediction::PipelineStudy study(lab, read_in_a_row(arguments.operands(), arguments, lab.request()),
                                  batches);
  return drive("predict", study, lab, output);
}

int predict_commands(const Arguments& arguments, Lab& lab, const Output& output) {
  if (arguments.operands().size() != 2) throw InputError("--commands takes two lines, each in quotes");
  const auto program = [&](std::size_t place) {
    const std::vector<Subject> all =
        read_program(arguments.operands()[place], program_options_of(arguments), lab.request());
    if (all.size() > 1) throw InputError("--commands takes one value for each --set");
    return all.front();
  };
  prediction::CommandsStudy study(lab, {program(0), program(1)});
  return drive("predict", study, lab, output);
}

void require_fitting_options(const Arguments& arguments) {
  const auto exclude = [&](const char* option, std::initializer_list<const char*> others) {
    for (const char* const other : others) {
      if (arguments.has(option) && arguments.has(other))
        throw InputError(fmt::format("--{} does not go with --{}", option, other));
    }
  };
  exclude("all", {"together"});
  exclude("pipeline", {"all", "validate", "together", "commands", "up-to", "awake"});
  exclude("commands", {"all", "validate", "together", "up-to", "awake"});
  for (const auto& [option, needed] :
       {std::pair("batch", "pipeline"), {"shell", "commands"}, {"accept-status", "commands"}}) {
    if (arguments.has(option) && !arguments.has(needed))
      throw InputError(fmt::format("--{} needs --{}", option, needed));
  }
}

int run_predict(const Arguments& arguments) {
  using Way = prediction::Options::Way;
  if (arguments.has("from")) return predict_from_store(arguments);
  require_fitting_options(arguments);
  if (arguments.operands().size() < (arguments.has("all") || arguments.has("pipeline") ? 1U : 2U))
    throw InputError("usage: rib predict " + predict_command().usage);
  Lab lab(study_options_of(arguments));
  const Output output = output_of(arguments, lab.request().batch.store);
  if (arguments.has("pipeline")) return predict_pipeline(arguments, lab, output);
  if (arguments.has("commands")) return predict_commands(arguments, lab, output);
  const auto up_to = up_to_bytes(arguments, lab);
  const std::vector<prediction::Side> sides = read_sides(arguments, lab.request());
  const Way way = arguments.has("validate") ? Way::validate
                  : arguments.has("all")    ? Way::cheapest
                                            : Way::measure;
  std::vector<AnswerRecord> earlier;
  if (const auto store = way == Way::measure ? std::nullopt : Store::open_if_any(lab.request().batch.store))
    earlier = store->answers();
  prediction::Study study(
      lab, sides,
      {way, arguments.has("awake"), up_to,
       arguments.has("all") ? "each of " + counted(sides.size(), "workload") : sides.front().name},
      earlier);
  return drive("predict", study, lab, output);
}

}  // namespace

Command predict_command() {
  const std::vector<Option> options = study_options(
      {{"pipeline", "", "the subjects are stages that take turns on a core; give the time of one request"},
       {"batch", "N,...", "with --pipeline: the requests that a stage takes in one turn (default: 1,8,64)"},
       {"commands", "",
        "the subjects are the lines of two programs; run them at once, on one core and on two"},
       {"shell", "", "have /bin/sh run the lines"},
       {"accept-status", "N", "a program may exit with this status too"},
       {"all", "", "give every pair of the subjects: measured while that is cheaper, and then inferred"},
       {"from", "STORE", "give every pair of the workloads in this store, without measuring"},
       {"validate", "", "infer each pair, measure it too, and show the error"},
       {"together", "", "take the neighbours as one, running one after another"},
       {"set", "KEY=VALUE", "set or sweep a parameter of every subject", true},
       {"up-to", "SIZE", "with --all or --validate: the most to trash (default: what makes a call cold)"}});
  return {"predict",
          "VICTIM NEIGHBOUR... [options], or --pipeline STAGE..., or --commands 'LINE' 'LINE', or --all "
          "SUBJECT..., "
          "or --from STORE",
          "Find what a neighbour costs a workload, a pipeline its stages, or two programs each other",
          options,
          0,
          many_operands,
          run_predict};
}

}  // namespace rib
