#include "study/predict/predict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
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

std::vector<prediction::Side> read_sides(const Arguments& arguments, Request& request) {
  const std::span operands(arguments.operands());
  if (arguments.has("all")) return prediction::sides_of(read_subject_files(operands, arguments, request));
  std::vector<Subject> victims;
  for (std::vector<Subject>& file : read_subject_files(operands.first(1), arguments, request))
    std::ranges::move(file, std::back_inserter(victims));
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

int run_predict(const Arguments& arguments) {
  if (arguments.has("from")) return predict_from_store(arguments);
  if (arguments.operands().size() < (arguments.has("all") ? 1U : 2U))
    throw InputError("usage: rib predict " + predict_command().usage);
  if (arguments.has("all") && arguments.has("together"))
    throw InputError("--all does not go with --together");
  Lab lab(study_options_of(arguments));
  const Output output = output_of(arguments, lab.request().batch.store);
  const auto up_to = up_to_bytes(arguments, lab);
  const std::vector<prediction::Side> sides = read_sides(arguments, lab.request());
  prediction::Study study(
      lab, sides,
      {arguments.has("validate"), arguments.has("awake"), up_to,
       arguments.has("all") ? "each of " + counted(sides.size(), "workload") : sides.front().name});
  return drive("predict", study, lab, output);
}

}  // namespace

Command predict_command() {
  const std::vector<Option> options =
      study_options({{"all", "", "measure each subject as a victim and as a neighbour, and give every pair"},
                     {"from", "STORE", "give every pair of the workloads in this store, without measuring"},
                     {"validate", "", "also measure each pair, and show the error"},
                     {"together", "", "take the neighbours as one, running one after another"},
                     {"set", "KEY=VALUE", "set or sweep a parameter of every subject", true},
                     up_to_option()});
  return {"predict",
          "VICTIM NEIGHBOUR... [options], or --all SUBJECT..., or --from STORE",
          "Predict a workload's slowdown beside another, without running them together",
          options,
          0,
          many_operands,
          run_predict};
}

}  // namespace rib
