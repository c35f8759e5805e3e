// How well rib predict foresees pairs of real workloads, and how long it takes.
//
//   prediction [TARGET...]     without a target, all of them

#include <map>

#include "platform/timer.hpp"
#include "stats/statistics.hpp"
#include "store/store.hpp"
#include "study/predict/stored.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

using Workloads = std::map<std::string, std::string>;

/// The method's constants were chosen on these.
const Workloads development = {{"btree", "workload = 'btree'"},
                               {"format", "workload = 'format'"},
                               {"histogram", "workload = 'histogram'"},
                               {"jumps-112k", "workload = 'jump-chase'\nsize = '112KiB'"},
                               {"lzw-11", "workload = 'lzw'\nsize = '6KiB'\nmaxbits = 11"},
                               {"pointers-24k", "workload = 'pointer-chase'\nsize = '24KiB'"},
                               {"qsort", "workload = 'library_sort'"},
                               {"streams", "workload = 'streams'"}};

/// These were chosen before it was fixed, and were then used to look into its misses.
const Workloads second = {{"fftw-8k", "workload = 'fft'\nsize = '8KiB'"},
                          {"hash-8000", "workload = 'hash-table'\nentries = 100000\nlookups = 8000"},
                          {"json", "workload = 'json'"},
                          {"large-code-240", "workload = 'large-code'\nrules = 240"},
                          {"pointers-1200k", "workload = 'pointer-chase'\nsize = '1200KiB'"},
                          {"regex", "workload = 'regex'"},
                          {"sort", "workload = 'sort'"},
                          {"sqlite-5", "workload = 'sqlite-query'\nrows = 3000\nselected = 5"}};

/// These must never be used to develop it. The neighbours are large, so that most pairs slow down.
const Workloads held_out_victims = {{"fftw-16k", "workload = 'fft'\nsize = '16KiB'"},
                                    {"flat-hash-map", "workload = 'flat-hash-map'\nentries = 512"},
                                    {"hash-300", "workload = 'hash-table'\nentries = 2000\nlookups = 300"},
                                    {"pointers-96k", "workload = 'pointer-chase'\nsize = '96KiB'"},
                                    {"regex-match", "workload = 'BM_RegexMatch'"},
                                    {"snprintf", "workload = 'BM_Snprintf'"},
                                    {"sqlite-2", "workload = 'sqlite-query'\nrows = 20000\nselected = 2"},
                                    {"std-map", "workload = 'std-map'\nentries = 512"}};
const Workloads held_out_neighbours = {
    {"fftw-256k", "workload = 'fft'\nsize = '256KiB'"},
    {"hash-3000", "workload = 'hash-table'\nentries = 400000\nlookups = 3000"},
    {"jumps-320k", "workload = 'jump-chase'\nsize = '320KiB'"},
    {"lzw-14", "workload = 'lzw'\nsize = '24KiB'\nmaxbits = 14"},
    {"pages-3000", "workload = 'page-chase'\npages = 3000\nrounds = 1"},
    {"pointers-400k", "workload = 'pointer-chase'\nsize = '400KiB'"},
    {"sqlite-3000", "workload = 'sqlite-query'\nrows = 100000\nselected = 3000"},
    {"stream-1500k", "workload = 'stream'\nsize = '1500KiB'"}};

double seconds_since(std::int64_t start_ns) { return static_cast<double>(monotonic_ns() - start_ns) / 1e9; }

/// Without neighbours, each victim is one too.
std::vector<CsvRow> every_pair(const Session& session, const Workloads& victims, const Workloads& neighbours,
                               Words command) {
  for (const auto& [name, text] : victims) session.write("victims/" + name + ".toml", "[measure]\n" + text);
  for (const auto& [name, text] : neighbours)
    session.write("neighbours/" + name + ".toml", "[measure]\n" + text);
  command.insert(command.begin(),
                 {"predict", "victims", neighbours.empty() ? "--all" : "neighbours", "-o", "s.db"});
  for (const std::string name :
       {"examples/containers", "examples/hash_table", "examples/large_code", "examples/sqlite_query",
        "examples/suite", "tests/benchmarks/prediction_subjects"})
    command.insert(command.end(), {"--plugin", build_folder() / (name + ".so")});
  return session.rows(command);
}

bool accuracy(const Workloads& victims, const Workloads& neighbours = {}) {
  const std::vector<CsvRow> rows = every_pair(Session(), victims, neighbours, {"--validate"});
  std::vector<double> errors;
  std::vector<double> slowed_errors;
  std::vector<double> slowed_errors_unshared;
  std::vector<double> half_widths;
  std::vector<double> standard_errors;
  double covered = 0;
  fmt::print(
      "victim,neighbour,predicted,predicted_low,predicted_high,measured,measured_low,measured_high,resource,"
      "flags\n");
  for (const CsvRow& row : rows) {
    const auto number = [&](const std::string& column) { return std::stod(row.at(column)); };
    const auto shown = [&](const std::string& column) {
      return fmt::format("{:.3f},{:.3f},{:.3f}", number(column), number(column + "_low"),
                         number(column + "_high"));
    };
    fmt::print("{},{},{},{},{},{}\n", row.at("victim"), row.at("neighbour"), shown("predicted"),
               shown("measured"), row.at("resource"), row.at("flags"));
    const double measured = number("measured");
    errors.push_back(std::abs(number("error")));
    half_widths.push_back(number("predicted_high") / number("predicted") - 1);
    standard_errors.push_back(std::log(number("measured_high") / measured) / 2);
    covered += number("predicted_low") <= measured && measured <= number("predicted_high") ? 1 : 0;
    if (measured <= 1.1) continue;
    slowed_errors.push_back(errors.back());
    slowed_errors_unshared.push_back(1 - 1 / measured);
  }
  const auto pairs = static_cast<double>(rows.size());
  fmt::print("  the measured slowdowns' largest standard error is {:.3f}\n",
             std::ranges::max(standard_errors));
  return all_met({at_least("the share that slow down by over 10%",
                           static_cast<double>(slowed_errors.size()) / pairs, 0.5),
                  at_most("the measured slowdowns' median standard error", median(standard_errors), 0.015),
                  at_most("the median error", median(errors), 0.03),
                  at_most("the 90th percentile", quantile(errors, 0.9), 0.10),
                  at_most("on those that slow down, the mean error over that of assuming no sharing",
                          spread_of(slowed_errors).mean / spread_of(slowed_errors_unshared).mean, 0.25),
                  at_least("the share inside the predicted interval", covered / pairs, 0.85),
                  at_most("its median half-width", median(half_widths), 0.10)});
}

bool duration() {
  const std::int64_t start_ns = monotonic_ns();
  every_pair(Session(), second, {}, {});
  return at_most("seconds for each workload", seconds_since(start_ns) / static_cast<double>(second.size()),
                 20);
}

/// Two real workloads are measured, and stored under a hundred names.
bool from_store() {
  const Session session;
  every_pair(session, {*second.find("sqlite-5"), *second.find("hash-8000")}, {}, {"--runs", "2"});
  {
    Store store = Store::open_or_create(session.path("s.db"));
    AnswerRecord answer = store.answers().at(0);
    const std::vector<Portrait> measured = decode_portraits(answer.attachments.at("portraits"));
    std::vector<Portrait> portraits;
    for (std::size_t i = 0; i < 98; ++i) portraits.emplace_back(measured.at(i % 2)).name += std::to_string(i);
    answer.uid += "-copies";
    answer.attachments[prediction::portraits_attachment] = encode_portraits(portraits);
    store.add_answers({&answer, 1});
  }
  const std::int64_t start_ns = monotonic_ns();
  const std::size_t pairs = session.rows({"predict", "--from", "s.db"}).size();
  return all_met({at_least("pairs", static_cast<double>(pairs), 10'000),
                  at_most("seconds", seconds_since(start_ns), 5)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    return meets_chosen({{"development", [] { return accuracy(development); }},
                         {"from-store", from_store},
                         {"time", duration},
                         {"second", [] { return accuracy(second); }},
                         {"held-out", [] { return accuracy(held_out_victims, held_out_neighbours); }}},
                        {argv + 1, argv + argc});
  });
}
