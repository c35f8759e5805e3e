#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "report/profile_report.hpp"
#include "report/summary_table.hpp"
#include "report/union_columns.hpp"

namespace rib {
namespace {

void print_summary_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) std::cerr << one_line(note) << '\n';
}

void print_profile(const ProfileSummary& profile, Format format) {
  constexpr std::size_t rows_of_a_kind = 20;
  for (const Table& table : readable_profile(profile, rows_of_a_kind)) {
    write_table(std::cout, table, format);
    if (!table.rows.empty()) std::cout << '\n' << std::flush;
  }
}

int run_summary(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::string& path = arguments.operands()[0];
  const Store store = Store::open(path);
  const std::vector<ProfileSummary> profiles = summarise_profiles(ProfileStore(store).runs());
  if (arguments.has("histograms")) {
    if (profiles.empty())
      throw InputError(path + " holds no profile; rib export has an experiment's samples");
    write_table(std::cout, histogram_table(profiles, format), format);
    return 0;
  }
  const std::vector<ExperimentSummary> summaries = summarise(store);
  if (summaries.empty() && profiles.empty()) std::cerr << "The store holds no experiment.\n";
  if (profiles.empty() || is_for_people(format)) {
    print_summaries(summaries, format);
    for (const ProfileSummary& profile : profiles) print_profile(profile, format);
  } else {
    write_table(std::cout,
                stacked(summaries.empty() ? Table() : summary_table(summaries), profile_table(profiles)),
                format);
    print_summary_notes(flag_notes(summaries));
  }
  print_summary_notes(profile_notes(profiles));
  return 0;
}

}  // namespace

void print_summaries(std::span<const ExperimentSummary> summaries, Format format) {
  if (is_for_people(format)) {
    for (const ExperimentSummary& summary : summaries) {
      write_table(std::cout, readable_summary(summary), format);
      std::cout << '\n' << std::flush;
    }
  } else {
    write_table(std::cout, summary_table(summaries), format);
  }
  print_summary_notes(flag_notes(summaries));
}

Command summary_command() {
  return {"summary",
          "STORE [--histograms] [--format FORMAT]",
          "Print a row for each point and phase, or each lock, call and region",
          {{"histograms", "", "print the histograms of the profiles instead"}, format_option()},
          1,
          1,
          run_summary};
}

}  // namespace rib
