#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "report/probe_report.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"
#include "report/union_columns.hpp"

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

void print_flag_notes(const Results& results, Format format) {
  print_notes(flag_notes(results.experiments, is_for_people(format)));
  print_notes(profile_notes(results.profiles));
}

void print_store(const Store& store, Format format) {
  const Results results = results_of(store);
  const std::vector<ProbedMachine> probes = latest_probes(store.probes());
  const bool has_results = !results.experiments.empty() || !results.profiles.empty();
  if (probes.empty()) {
    if (!has_results) std::cerr << "The store holds no experiment.\n";
    print_results(results, format);
  } else if (is_for_people(format)) {
    write_tables(std::cout, {{readable_probes(probes)}}, format);
    print_results(results, format);
  } else {
    Table all = has_results ? summary_table(results.experiments, results.profiles) : Table();
    append_rows(all, probe_rows(probes));
    write_table(std::cout, all, format);
    print_flag_notes(results, format);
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
    print_store(store, format);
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
  print_flag_notes(results, format);
}

Command summary_command() {
  return {"summary",
          "STORE [--answers] [--histograms] [--format FORMAT]",
          "Print a row for each point and phase, probed quantity, lock, call and region",
          {{"answers", "", "print what each study concluded instead"},
           {"histograms", "", "print the histograms of the profiles instead"},
           format_option()},
          1,
          1,
          run_summary};
}

}  // namespace rib
