// How well rib predict foresees pairs of real workloads. No workload here has the settings of one on which
// the method was developed. The one argument, if any, is the number of runs.

#include <map>

#include "analysis/statistics.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

const std::map<std::string, std::string> victims = {
    {"fftw-8k", "workload = 'fft'\nsize = '8KiB'"},
    {"hash-800", "workload = 'hash-table'\nentries = 12000\nlookups = 800"},
    {"large-code-240", "workload = 'large-code'\nrules = 240"},
    {"lzw-11", "workload = 'lzw'\nsize = '24KiB'\nmaxbits = 11"},
    {"pointers-96k", "workload = 'pointer-chase'\nsize = '96KiB'"},
    {"sqlite-20", "workload = 'sqlite-query'\nrows = 3000\nselected = 20"}};

const std::map<std::string, std::string> neighbours = {
    {"fftw-64k", "workload = 'fft'\nmethod = 'fftw-out-of-place'\nsize = '64KiB'"},
    {"hash-2500", "workload = 'hash-table'\nentries = 30000\nlookups = 2500"},
    {"jumps-112k", "workload = 'jump-chase'\nsize = '112KiB'"},
    {"lzw-14", "workload = 'lzw'\nsize = '192KiB'\nmaxbits = 14"},
    {"pointers-280k", "workload = 'pointer-chase'\nsize = '280KiB'"},
    {"sqlite-120", "workload = 'sqlite-query'\nrows = 3000\nselected = 120"}};

std::vector<CsvRow> validate(const std::string& runs) {
  const Session session;
  for (const auto& [name, text] : victims) session.write("victims/" + name + ".toml", "[measure]\n" + text);
  for (const auto& [name, text] : neighbours)
    session.write("neighbours/" + name + ".toml", "[measure]\n" + text);
  Words command = {"predict", "victims", "neighbours", "--validate", "--up-to",
                   "2*L2",    "--runs",  runs,         "-o",         "s.db"};
  for (const std::string name : {"hash_table", "large_code", "sqlite_query"})
    command.insert(command.end(), {"--plugin", build_folder() / "examples" / (name + ".so")});
  return session.rows(command);
}

bool accuracy(const std::string& runs) {
  std::vector<double> errors;
  std::vector<double> slowed_errors;
  std::vector<double> slowed_errors_unshared;
  std::size_t covered = 0;
  fmt::print("| Victim | Neighbour | Predicted | Measured | Error | Flags |\n|---|---|---|---|---:|---|\n");
  for (const CsvRow& row : validate(runs)) {
    const auto number = [&](const std::string& column) { return std::stod(row.at(column)); };
    const auto shown = [&](const std::string& column) {
      return fmt::format("{:.2f} ({:.2f} to {:.2f})", number(column), number(column + "_low"),
                         number(column + "_high"));
    };
    fmt::print("| {} | {} | {} | {} | {:+.1f}% | {} |\n", row.at("victim"), row.at("neighbour"),
               shown("predicted"), shown("measured"), 100 * number("error"), row.at("flags"));
    const double measured = number("measured");
    errors.push_back(std::abs(number("error")));
    if (number("predicted_low") <= measured && measured <= number("predicted_high")) ++covered;
    if (measured <= 1.1) continue;
    slowed_errors.push_back(errors.back());
    slowed_errors_unshared.push_back(1 - 1 / measured);
  }
  std::ranges::sort(errors);
  fmt::print("{} of {} measured slowdowns lie in the predicted interval\n", covered, errors.size());
  return all_met({at_least("pairs that slow down by over 10%", static_cast<double>(slowed_errors.size()), 10),
                  at_most("the median error", median(errors), 0.05),
                  at_most("the 90th percentile", errors.at((9 * errors.size() + 9) / 10 - 1), 0.15),
                  at_most("on those that slow down, the mean error over that of assuming no sharing",
                          spread_of(slowed_errors).mean / spread_of(slowed_errors_unshared).mean, 1.0 / 3)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::accuracy(argc > 1 ? argv[1] : "35"); });
}
