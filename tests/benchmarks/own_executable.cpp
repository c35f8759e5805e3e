// The warm times of rib bench against those of each suite's own executable, one benchmark at a time and in
// turn. A source and its flags, given as arguments, are measured in place of the suites here.

#include <nlohmann/json.hpp>
#include <regex>

#include "platform/affinity.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

struct Suite {
  std::string name;
  std::string executable;
  Words subject;
  std::string min_time;
};

struct Tally {
  double rows = 0;
  double agreeing = 0;
  double far_without_flag = 0;
};

double ns_in(const std::string& document) {
  const std::map<std::string, double> units = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const nlohmann::json entry = nlohmann::json::parse(document).at("benchmarks").at(0);
  return entry.at("real_time").get<double>() * units.at(entry.at("time_unit"));
}

void measure(const Session& session, const Suite& suite, const std::string& name, Tally& tally) {
  constexpr int rounds = 5;
  const std::string cpu = std::to_string(allowed_cpus().back());
  const std::string filter =
      "--benchmark_filter=^" + std::regex_replace(name, std::regex(R"([.*+?()\[\]{}|^$\\])"), R"(\$&)") + "$";
  const std::string length = "--benchmark_min_time=" + suite.min_time;
  Words command = {"bench",    filter, "--main-arg=" + length, "--cpu", cpu, "--runs", "1", "--repeats", "3",
                   "--format", "csv"};
  command.insert(command.end(), suite.subject.begin(), suite.subject.end());

  std::vector<double> ours;
  std::vector<double> theirs;
  int disturbed = 0;
  for (int round = 0; round < rounds; ++round) {
    const CsvRow row = parse_csv(session.rib(command).out).at(0);
    if (row.at("status") == "skipped") return;
    ours.push_back(std::stod(row.at("warm_ns")));
    disturbed += row.at("flags").find("disturbed") != std::string::npos ? 1 : 0;
    Words own = {suite.executable, filter, length, "--benchmark_format=json"};
    if (row.at("flags").find("several-cpus") == std::string::npos)
      own.insert(own.begin(), {"taskset", "-c", cpu});
    theirs.push_back(ns_in(output_of(own)));
  }
  std::vector<double> ratios(ours.size());
  std::ranges::transform(ours, theirs, ratios.begin(), std::divides());
  const double ratio = median(ratios);
  const double apart_ns = std::abs(ratio - 1) * median(theirs);
  const auto is_within = [&](double share) { return std::abs(ratio - 1) <= share || apart_ns <= 1; };
  tally.rows += 1;
  tally.agreeing += is_within(0.1) ? 1 : 0;
  tally.far_without_flag += is_within(0.3) || 2 * disturbed > rounds ? 0 : 1;
  fmt::print("    {:<11} {:<44} {:>10.4g} ns, times {:.3f}{}\n", suite.name, name, median(theirs), ratio,
             is_within(0.1) ? "" : "  APART");
}

std::vector<Suite> suites_of(const Session& session, const Words& given) {
  if (!given.empty()) {
    Words subject = given;
    subject.front() = std::filesystem::absolute(given.front());
    Words compile = {"c++", "-std=gnu++20", "-O2", "-g", "-o", session.path("own")};
    compile.insert(compile.end(), subject.begin(), subject.end());
    compile.emplace_back("-lbenchmark");
    output_of(compile);
    return {{"given", session.path("own"), subject, "0.5"}};
  }
  std::vector<Suite> suites;
  for (const std::string name : {"bench", "zlib", "sqlite", "re2", "jemalloc", "mimalloc", "tcmalloc"}) {
    const std::string built = build_folder() / "tests/benchmarks" / (name + "_suite");
    suites.push_back({name, built + "_library", {built + ".so"}, "0.05"});
  }
  return suites;
}

bool agrees(const Words& given) {
  const Session session;
  Tally tally;
  for (const Suite& suite : suites_of(session, given)) {
    for (const std::string& name : split(output_of({suite.executable, "--benchmark_list_tests"}), '\n'))
      measure(session, suite, name, tally);
  }
  fmt::print("{} benchmarks\n", tally.rows);
  return all_met({at_least("the share within 10% or 1 ns", tally.agreeing / tally.rows, 0.95),
                  at_most("those beyond 30% that are not flagged as disturbed", tally.far_without_flag, 0)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::agrees({argv + 1, argv + argc}); });
}
