#include "study/bench/bench.hpp"

#include <fmt/format.h>

#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"

namespace rib {
namespace {

void list_benchmarks(const std::vector<bench::Suite>& suites, Format format) {
  Table table{{{"name"}, {"file"}}};
  for (const bench::Suite& suite : suites) {
    for (const Subject& subject : suite.subjects)
      table.rows.push_back({subject.name + subject.distinction, suite.title});
  }
  if (format != Format::table) return write_table(std::cout, table, format);
  for (const Row& row : table.rows) std::cout << one_line(std::get<std::string>(row.front())) << '\n';
}

int run_bench(const Arguments& arguments) {
  const bool is_google_json = name_key(arguments.text("format").value_or("")) == "google_json";
  const Format format = is_google_json ? Format::json : arguments.format();
  StudyOptions options = study_options_of(arguments);
  const Output output = output_of(arguments, options.request.batch.store, format);
  const std::vector<bench::Suite> suites = bench::read_suites(
      arguments.operands(), arguments.text("filter").value_or(""), arguments.all("set"), options.request);
  if (arguments.has("list")) {
    list_benchmarks(suites, format);
    return 0;
  }
  Lab lab(std::move(options));
  bench::Study study(lab, suites, is_google_json);
  return drive("bench", study, lab, output);
}

}  // namespace

Command bench_command() {
  const std::vector<Option> options =
      study_options({filter_option(),
                     {"format", "FORMAT", "table, csv, json, markdown or google-json (default: table)"},
                     {"list", "", "print the names, and measure nothing"},
                     {"set", "KEY=VALUE", "set or sweep a parameter of the workloads that have it", true}});
  return {
      .name = "bench",
      .usage = "FILE... [options] [-- COMPILER-FLAG...]",
      .summary = "Time each benchmark of a Google Benchmark suite, or each workload, warm, lukewarm and cold",
      .options = options,
      .least_operands = 1,
      .most_operands = many_operands,
      .run = run_bench,
      .after_dashes = Command::AfterDashes::compiler_flags};
}

}  // namespace rib
