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

std::string stage_of(std::string_view library, int requests = 1) {
  return fmt::format("workload = 'stage'\nlibrary = '{}'\nrequests = {}", library, requests);
}

/// The removal of bias was fixed on the held-out pairs, before these were first run.
const Workloads fresh_victims = {{"btree-1", stage_of("btree")}, {"fftw-1", stage_of("fftw")},
                                 {"fmt-1", stage_of("fmt")},     {"inflate-1", stage_of("inflate")},
                                 {"json-1", stage_of("json")},   {"re2-1", stage_of("re2")},
                                 {"regex-1", stage_of("regex")}, {"sqlite-1", stage_of("sqlite")}};
const Workloads fresh_neighbours = {{"deflate-6", stage_of("deflate", 6)},
                                    {"hash-6000", "workload = 'hash-table'\nentries = 30000\nlookups = 6000"},
                                    {"jumps-200k", "workload = 'jump-chase'\nsize = '200KiB'"},
                                    {"large-code-400", "workload = 'large-code'\nrules = 400"},
                                    {"pages-1500", "workload = 'page-chase'\npages = 1500\nrounds = 1"},
                                    {"pointers-700k", "workload = 'pointer-chase'\nsize = '700KiB'"},
                                    {"sort-16", stage_of("sort", 16)},
                                    {"stream-2500k", "workload = 'stream'\nsize = '2500KiB'"}};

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
        "examples/suite", "tests/benchmarks/prediction_subjects", "tests/benchmarks/stages_plugin"})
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

/// Every pair is measured. Then `--from` is given a store that keeps only a quarter of those measurements,
/// two of each victim and of each neighbour, and must infer the rest. Each quarter has its turn.
bool quarter() {
  const Session session;
  const std::vector<CsvRow> truths = every_pair(session, fresh_victims, fresh_neighbours, {"--validate"});
  const AnswerRecord whole = Store::open(session.path("s.db")).answers().at(0);
  const auto infer = [&](std::size_t kept) {
    std::vector<Portrait> portraits =
        decode_portraits(whole.attachments.at(prediction::portraits_attachment));
    for (std::size_t v = 0; v < portraits.size(); ++v) {
      std::size_t n = 0;
      for (const MeasuredPair& pair : std::exchange(portraits[v].measured, {})) {
        if ((8 + n++ - v) % 8 / 2 == kept) portraits[v].measured.push_back(pair);
      }
    }
    AnswerRecord answer = whole;
    answer.attachments[prediction::portraits_attachment] = encode_portraits(portraits);
    const std::string store = fmt::format("{}.db", kept);
    Store::open_or_create(session.path(store)).add_answers({&answer, 1});
    return session.rows({"predict", "--from", store});
  };
  const auto judge = [&](std::initializer_list<std::size_t> quarters) {
    std::vector<double> errors;
    std::vector<double> logs;
    std::vector<double> half_widths;
    double covered = 0;
    for (const std::size_t kept : quarters) {
      const std::vector<CsvRow> rows = infer(kept);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].at("basis") != "inferred") continue;
        const auto number = [&](const std::string& column) { return std::stod(rows[i].at(column)); };
        const double truth = std::stod(truths.at(i).at("measured"));
        errors.push_back(std::abs(number("predicted") / truth - 1));
        logs.push_back(std::log(number("predicted") / truth));
        half_widths.push_back(number("predicted_high") / number("predicted") - 1);
        covered += number("predicted_low") <= truth && truth <= number("predicted_high") ? 1 : 0;
      }
    }
    const double bias = std::expm1(spread_of(logs).mean);
    fmt::print("  {} inferences, with a bias of {:+.4f} and a median half-width of {:.4f}\n", logs.size(),
               bias, median(half_widths));
    return all_met(
        {at_most("the median error", median(errors), 0.05), at_most("the bias", std::abs(bias), 0.02),
         at_least("the share inside their intervals", covered / static_cast<double>(logs.size()), 0.85)});
  };
  for (const CsvRow& row : truths)
    fmt::print("{},{},{},{},{}\n", row.at("victim"), row.at("neighbour"), row.at("predicted"),
               row.at("measured"), row.at("flags"));
  fmt::print("  For comparison, with no pair measured:\n");
  judge({4});
  fmt::print("  With a quarter:\n");
  return judge({0, 1, 2, 3});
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
                         {"quarter", quarter},
                         {"time", duration},
                         {"second", [] { return accuracy(second); }},
                         {"held-out", [] { return accuracy(held_out_victims, held_out_neighbours); }}},
                        {argv + 1, argv + argc});
  });
}
