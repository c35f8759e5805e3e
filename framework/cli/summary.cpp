#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "report/summary_table.hpp"

namespace rib {
namespace {

int run_summary(const Arguments& arguments) {
  const Format format = arguments.format();
  const std::vector<ExperimentSummary> summaries = summarise(Store::open(arguments.operands()[0]));
  if (summaries.empty()) std::cerr << "The store holds no experiment.\n";
  print_summaries(summaries, format);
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
  for (const std::string& note : flag_notes(summaries)) std::cerr << one_line(note) << '\n';
}

Command summary_command() {
  return {
      "summary",  "STORE [--format FORMAT]", "Print a row for each point and phase", {format_option()}, 1, 1,
      run_summary};
}

}  // namespace rib
