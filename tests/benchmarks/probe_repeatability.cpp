// Repeats `rib probe` and compares it with what the vendor publishes, or else with what the machine declares.
//   probe_repeatability [quiet|stressed|front-end] [RUNS]
// "stressed" runs `stress-ng --cache` on another core meanwhile; there only a wrong value misses the target.
// "front-end" adds that option, and allows 10 s more.

#include <cmath>
#include <map>
#include <optional>

#include "machine/probe/document.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "platform/topology.hpp"
#include "store/store.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/benchmarks/probe_published.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

struct Run {
  double seconds = 0;
  std::vector<CsvRow> rows;
  double quiet_share = 0;
};

bool is_right(const CsvRow& row, double truth, double tolerance) {
  if (row.at("status") == "range") {
    return std::stod(row.at("low")) <= truth && truth <= std::stod(row.at("high"));
  }
  return std::abs(std::stod(row.at("measured")) - truth) <= truth * tolerance;
}

struct Tally {
  Published published = published_for_this_cpu();
  std::vector<double> seconds;
  std::vector<double> quiet_seconds;  ///< of the runs with the core quiet in over 80% of the checks
  std::map<std::string, std::vector<double>> cycles;
  std::map<std::string, std::size_t>
      right_runs;  ///< a quantity that nothing is known about only needs a value
  std::map<std::string, std::vector<double>> lows, highs;
  std::size_t compared = 0;
  std::size_t undetermined = 0;
  std::size_t wrong = 0;

  void add(const Run& run) {
    seconds.push_back(run.seconds);
    if (run.quiet_share > 0.8) quiet_seconds.push_back(run.seconds);
    for (const CsvRow& row : run.rows) {
      const std::string& quantity = row.at("quantity");
      if (!row.at("cycles").empty()) cycles[quantity].push_back(std::stod(row.at("cycles")));
      if (!row.at("measured").empty() && (row.at("status") == "range" || row.at("unit") == "bytes/cycle")) {
        lows[quantity].push_back(std::stod(row.at("low")));
        highs[quantity].push_back(std::stod(row.at("high")));
      }
      const bool right = judge(row);
      right_runs[quantity] += right ? 1 : 0;
      if (right) continue;
      fmt::print("  {}: {} {} ({} to {}) {}\n", quantity, row.at("status"), row.at("measured"), row.at("low"),
                 row.at("high"), row.at("reason"));
    }
  }

  bool judge(const CsvRow& row) {
    if (row.at("measured").empty()) {
      ++undetermined;
      return false;
    }
    const std::string& quantity = row.at("quantity");
    std::optional<double> truth;
    double tolerance = 0;
    if (published.geometry.contains(quantity)) {
      truth = published.geometry.at(quantity);
    } else if (published.front_end.contains(quantity)) {
      truth = published.front_end.at(quantity);
      tolerance = 0.05;
    } else if (!row.at("declared").empty() && quantity != "l3_usable") {
      truth = std::stod(row.at("declared"));
    }
    if (!truth) return true;
    ++compared;
    const bool right = is_right(row, *truth, tolerance);
    wrong += right ? 0 : 1;
    return right;
  }

  /// The largest over the least, less one.
  [[nodiscard]] double spread(const std::string& quantity) const {
    if (!cycles.contains(quantity)) return INFINITY;
    return std::ranges::max(cycles.at(quantity)) / std::ranges::min(cycles.at(quantity)) - 1;
  }
};

Words probe_command(bool stressed) {
  const Cpu cpu = choose_cpu(allowed_cpus());
  Words command = {build_folder() / "rib", "probe", "--format", "csv", "--cpu", std::to_string(cpu.id)};
  if (!stressed) return command;
  if (!cpu.other_core || !program_exists("stress-ng"))
    throw std::runtime_error("needs stress-ng and a second core");
  // The pause lets it fill the L3 first; `kill` fails, and with it the run, if it has ended early.
  const std::string script = R"(stress-ng --quiet --cache 1 --taskset "$0" --timeout 60 & sleep 0.5
                                "$@"; status=$?; kill $! || status=1; wait; exit $status)";
  command.insert(command.begin(), {"sh", "-c", script, std::to_string(*cpu.other_core)});
  return command;
}

Run run_probe(Words command, double pause_seconds) {
  const Session session;
  command.insert(command.end(), {"-o", session.path("probe.db")});
  const std::int64_t start_ns = monotonic_ns();
  const std::string table = output_of(command);
  const double seconds = static_cast<double>(monotonic_ns() - start_ns) / 1e9 - pause_seconds;
  const std::string document = Store::open(session.path("probe.db")).probes().at(0).document;
  return {seconds, parse_csv(table), probe::from_document(document).quiet_share};
}

bool benchmark(const std::string& mode, std::size_t runs) {
  if ((mode != "quiet" && mode != "stressed" && mode != "front-end") || runs == 0) {
    throw std::runtime_error("usage: probe_repeatability [quiet|stressed|front-end] [RUNS]");
  }
  const bool stressed = mode == "stressed";
  const bool front_end = mode == "front-end";
  Words command = probe_command(stressed);
  if (front_end) command.emplace_back("--front-end");
  Tally tally;
  for (std::size_t run = 0; run < runs; ++run) tally.add(run_probe(command, stressed ? 0.5 : 0));
  if (tally.compared == 0) throw std::runtime_error("nothing is declared or published to compare with");

  const double longest = std::ranges::max(tally.seconds);
  fmt::print("Time: median {:.2f} s, longest {:.2f} s\n", median(tally.seconds), longest);
  fmt::print("{} values undetermined; of {} compared, {} wrong\n", tally.undetermined, tally.compared,
             tally.wrong);
  for (const auto& [quantity, cycles] : tally.cycles) {
    fmt::print("{}: {:.2f} to {:.2f} cycles, {:.1f}% apart\n", quantity, std::ranges::min(cycles),
               std::ranges::max(cycles), 100 * tally.spread(quantity));
  }
  for (const auto& [quantity, lows] : tally.lows) {
    fmt::print("{}: median low {:.5g} and high {:.5g}, in {} runs\n", quantity, median(lows),
               median(tally.highs.at(quantity)), lows.size());
  }
  const bool safe = all_met({at_most("wrong values", static_cast<double>(tally.wrong), 0),
                             at_most("longest time, s", longest, front_end ? 30 : 20)});
  if (stressed) return safe;
  const auto worst =
      std::ranges::min_element(tally.right_runs, {}, [](const auto& entry) { return entry.second; });
  const double right_share = static_cast<double>(worst->second) / static_cast<double>(runs);
  return all_met({safe, at_least("share of runs in which the worst quantity is right", right_share, 0.95),
                  at_most("median time, s", median(tally.seconds), front_end ? 15 : 5),
                  front_end || tally.quiet_seconds.empty() ||
                      at_most(fmt::format("median time of the {} quiet runs, s", tally.quiet_seconds.size()),
                              median(tally.quiet_seconds), 2),
                  at_most("spread of l1d_latency", tally.spread("l1d_latency"), 0.05),
                  at_most("spread of l2_latency", tally.spread("l2_latency"), 0.05)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] {
    return rib::test::benchmark(argc > 1 ? argv[1] : "quiet", argc > 2 ? std::stoul(argv[2]) : 20);
  });
}
