#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"

namespace rib {
namespace {

void print_answers(const std::vector<AnswerRecord>& answers, Format format) {
  if (answers.empty()) std::cerr << "The store holds no answer; a study such as rib sensitivity gives one.\n";
  if (!is_for_people(format)) {
    write_table(std::cout, answers_table(answers), format);
    return;
  }
  for (const AnswerRecord& answer : answers) {
    Table text{.caption = answer.sentences};
    text.caption.insert(text.caption.begin(), title_of(answer));
    write_table(std::cout, text, format);
  }
}

int run_summary(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::string& path = arguments.operands()[0];
  if (arguments.has("answers") && arguments.has("histograms"))
    throw InputError("give --answers or --histograms, not both");
  const Store store = Store::open(path);
  if (arguments.has("answers")) {
    print_answers(store.answers(), format);
  } else if (arguments.has("histograms")) {
    const std::vector<ProfileSummary> profiles = summarise_profiles(ProfileStore(store).runs());
    if (profiles.empty())
      throw InputError(path + " holds no profile; rib export has an experiment's samples");
    write_table(std::cout, histogram_table(profiles, format), format);
  } else {
    const Results results = results_of(store);
    if (results.experiments.empty() && results.profiles.empty())
      std::cerr << "The store holds no experiment.\n";
    print_results(results, format);
  }
  return 0;
}

}  // namespace

void print_results(const Results& results, Format format) {
  constexpr std::size_t rows_of_a_kind = 20;
  if (is_for_people(format)) {
    for (const ExperimentSummary& summary : results.experiments)
      write_tables(std::cout, {{readable_summary(summary)}}, format);
    for (const ProfileSummary& profile : results.profiles)
      write_tables(std::cout, readable_profile(profile, rows_of_a_kind), format);
  } else {
    write_table(std::cout, summary_table(results.experiments, results.profiles), format);
  }
  print_notes(flag_notes(results.experiments, is_for_people(format)));
  print_notes(profile_notes(results.profiles));
}

Command summary_command() {
  return {"summary",
          "STORE [--answers] [--histograms] [--format FORMAT]",
          "Print a row for each point and phase, or each lock, call and region",
          {{"answers", "", "print what each study concluded instead"},
           {"histograms", "", "print the histograms of the profiles instead"},
           format_option()},
          1,
          1,
          run_summary};
}

}  // namespace rib
