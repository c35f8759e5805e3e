// Python functions against timeit, and planted changes in one. It needs numpy.
//
//   python [TARGET...]     without a target, all of them

#include <chrono>
#include <cmath>
#include <sstream>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

bool agrees_with_timeit() {
  const Session session;
  const std::string file = source_folder() / "tests/benchmarks/suites/functions.py";
  std::map<std::string, std::vector<double>> ours;
  std::map<std::string, std::vector<double>> theirs;
  take_turns(
      5,
      [&] {
        for (const CsvRow& row : session.rows({"bench", file, "--runs", "1", "-o", "s.db"}))
          ours[row.at("name")].push_back(std::stod(row.at("warm_ns")));
      },
      [&] {
        std::istringstream lines(output_of({"sh", "-c", R"(exec "${PYTHON:-python3}" "$0")", file}));
        double ns = 0;
        for (std::string name; lines >> name >> ns;) theirs[name].push_back(ns);
      });
  int agreeing = 0;
  for (const auto& [name, times] : theirs) {
    const double ns = median(ours.at(name));
    fmt::print("    {}: {:.0f} ns, and {:.0f} by timeit\n", name, ns, median(times));
    agreeing += std::abs(ns - median(times)) <= std::max(0.1 * median(times), 30.0) ? 1 : 0;
  }
  return at_least("functions within 10% or 30 ns", agreeing, 10);
}

/// The verdicts on a function that does `percent` of the reference's work.
std::map<std::string, int> verdicts(int percent, int trials, std::vector<double>& seconds) {
  const Session session;
  for (const auto& [name, count] : {std::pair("old.py", 100), {"new.py", percent}})
    session.write(name, fmt::format("import json\ndef bench_dumps():\n    for i in range({}):\n        "
                                    "json.dumps({{'id': 7, 'tags': ['a', 'b']}})\n",
                                    count));
  std::map<std::string, int> counts;
  for (int i = 0; i < trials; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const CsvRow row = session.rows({"ab", "old.py", "new.py", "--under", "warm", "-o", "s.db"}).at(0);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    fmt::print("    {} {:.5} in {:.1f} s\n", row.at("verdict"), row.at("ratio"), seconds.back());
    ++counts[row.at("verdict")];
  }
  return counts;
}

bool finds_a_change() {
  std::vector<double> seconds;
  const int found = verdicts(103, 10, seconds)["slower"];
  return all_met({at_least("trials that find 3%", found, 9),
                  at_most("longest, in seconds", std::ranges::max(seconds), 20)});
}

bool finds_no_change() {
  std::vector<double> seconds;
  std::map<std::string, int> counts = verdicts(100, 20, seconds);
  return at_most("false alarms", counts["slower"] + counts["faster"], 1);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    return meets_chosen(
        {{"timeit", agrees_with_timeit}, {"change", finds_a_change}, {"copy", finds_no_change}},
        {argv + 1, argv + argc});
  });
}
