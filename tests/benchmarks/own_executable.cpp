// The warm times of rib bench against those of each suite's own executable, in turn. A source and its flags,
// given as arguments, are measured in place of the suites here.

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

/// One benchmark's rounds so far.
struct Rounds {
  std::vector<double> ratios;
  std::vector<double> theirs_ns;
  int disturbed = 0;

  [[nodiscard]] bool is_within(double ratio, double share) const {
    return std::abs(ratio - 1) <= share || std::abs(ratio - 1) * median(theirs_ns) <= 1;
  }
  /// A busy sibling thread slows either side by half or more for a moment. So the rounds go on until they
  /// agree on where the median lies, whichever side of the target that is.
  [[nodiscard]] bool is_settled() const {
    const auto lead_over = [&](int sign) {
      double lead = 0;
      for (const double ratio : ratios) lead += !is_within(ratio, 0.1) && sign * (ratio - 1) > 0 ? 1 : -1;
      return std::abs(lead);
    };
    return lead_over(1) >= 4 && lead_over(-1) >= 4;
  }
};

std::string filter_for(const Words& names) {
  const std::string escaped =
      std::regex_replace(join(names, "\n"), std::regex(R"([.*+?()\[\]{}|^$\\])"), R"(\$&)");
  return "--benchmark_filter=^(" + replace_all(escaped, "\n", "|") + ")$";
}

double ns_in(const std::string& document) {
  const std::map<std::string, double> units = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const nlohmann::json entry = nlohmann::json::parse(document).at("benchmarks").at(0);
  return entry.at("real_time").get<double>() * units.at(entry.at("time_unit"));
}

/// Returns the names that need another round.
Words take_round(const Session& session, const Suite& suite, const Words& names,
                 std::map<std::string, Rounds>& all) {
  const std::string cpu = std::to_string(allowed_cpus().back());
  const std::string length = "--benchmark_min_time=" + suite.min_time;
  Words command = {"bench",
                   filter_for(names),
                   "--main-arg=" + length,
                   "--cpu",
                   cpu,
                   "--runs",
                   "1",
                   "--repeats",
                   "1",
                   "--format",
                   "csv"};
  command.insert(command.end(), suite.subject.begin(), suite.subject.end());
  Words open;
  for (const CsvRow& row : parse_csv(session.rib(command).out)) {
    if (row.at("status") == "skipped") continue;
    Words own = {suite.executable, filter_for({row.at("name")}), length, "--benchmark_format=json"};
    if (row.at("flags").find("several-cpus") == std::string::npos)
      own.insert(own.begin(), {"taskset", "-c", cpu});
    Rounds& rounds = all[row.at("name")];
    rounds.theirs_ns.push_back(ns_in(output_of(own)));
    rounds.ratios.push_back(std::stod(row.at("warm_ns")) / rounds.theirs_ns.back());
    rounds.disturbed += row.at("flags").find("disturbed") != std::string::npos ? 1 : 0;
    if (!rounds.is_settled()) open.push_back(row.at("name"));
  }
  return open;
}

void measure(const Session& session, const Suite& suite, Tally& tally) {
  constexpr int most_rounds = 21;
  std::map<std::string, Rounds> all;
  Words open = split(output_of({suite.executable, "--benchmark_list_tests"}), '\n');
  for (int round = 0; round < most_rounds && !open.empty(); ++round)
    open = take_round(session, suite, open, all);
  for (const auto& [name, rounds] : all) {
    const double ratio = median(rounds.ratios);
    tally.rows += 1;
    tally.agreeing += rounds.is_within(ratio, 0.1) ? 1 : 0;
    tally.far_without_flag +=
        rounds.is_within(ratio, 0.3) || 2 * rounds.disturbed > std::ssize(rounds.ratios) ? 0 : 1;
    fmt::print("    {:<11} {:<44} {:>10.4g} ns, times {:.3f} in {} rounds{}\n", suite.name, name,
               median(rounds.theirs_ns), ratio, rounds.ratios.size(),
               rounds.is_within(ratio, 0.1) ? "" : "  APART");
  }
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
  for (const Suite& suite : suites_of(session, given)) measure(session, suite, tally);
  fmt::print("{} benchmarks\n", tally.rows);
  return all_met({at_least("the share within 10% or 1 ns", tally.agreeing / tally.rows, 0.95),
                  at_most("those beyond 30% that are not flagged as disturbed", tally.far_without_flag, 0)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::agrees({argv + 1, argv + argc}); });
}
