// Repeats `rib probe` and compares it with what the machine declares.
//   probe_repeatability [quiet|stressed] [RUNS]
// "stressed" runs `stress-ng --cache` on another core meanwhile; there only a wrong value misses the target.

#include <cmath>
#include <map>

#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "platform/topology.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

struct Tally {
  std::vector<double> seconds;
  std::map<std::string, std::vector<double>> cycles;
  std::size_t exact_runs = 0;
  std::size_t compared = 0;
  std::size_t undetermined = 0;
  std::size_t wrong = 0;

  void add(const std::vector<CsvRow>& rows) {
    bool exact = true;
    for (const CsvRow& row : rows) {
      const std::string& quantity = row.at("quantity");
      if (!row.at("cycles").empty()) cycles[quantity].push_back(std::stod(row.at("cycles")));
      if (row.at("declared").empty() || quantity == "l3_usable") continue;
      ++compared;
      if (row.at("measured") == row.at("declared")) continue;
      exact = false;
      ++(row.at("status") == "ok" ? wrong : undetermined);
      fmt::print("  {}: {} {} {}\n", quantity, row.at("status"), row.at("measured"), row.at("reason"));
    }
    if (exact) ++exact_runs;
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

bool benchmark(const std::string& mode, std::size_t runs) {
  if ((mode != "quiet" && mode != "stressed") || runs == 0) {
    throw std::runtime_error("usage: probe_repeatability [quiet|stressed] [RUNS]");
  }
  const bool stressed = mode == "stressed";
  const Words command = probe_command(stressed);
  Tally tally;
  for (std::size_t run = 0; run < runs; ++run) {
    const std::int64_t start_ns = monotonic_ns();
    tally.add(parse_csv(output_of(command)));
    tally.seconds.push_back(static_cast<double>(monotonic_ns() - start_ns) / 1e9 - (stressed ? 0.5 : 0));
  }
  if (tally.compared == 0) throw std::runtime_error("this machine declares nothing to compare with");

  const double longest = std::ranges::max(tally.seconds);
  fmt::print("Time: median {:.2f} s, longest {:.2f} s\n", median(tally.seconds), longest);
  fmt::print("Wholly exact: {} of {} runs\n", tally.exact_runs, runs);
  fmt::print("Of {} declared values: {} undetermined, {} wrong\n", tally.compared, tally.undetermined,
             tally.wrong);
  for (const auto& [quantity, cycles] : tally.cycles) {
    fmt::print("{}: {:.2f} to {:.2f} cycles, {:.1f}% apart\n", quantity, std::ranges::min(cycles),
               std::ranges::max(cycles), 100 * tally.spread(quantity));
  }
  if (tally.wrong > 0 || longest > 20) return false;
  return stressed || (median(tally.seconds) <= 5 && 10 * tally.exact_runs >= 9 * runs &&
                      tally.spread("l1d_latency") <= 0.05 && tally.spread("l2_latency") <= 0.05);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] {
    return rib::test::benchmark(argc > 1 ? argv[1] : "quiet", argc > 2 ? std::stoul(argv[2]) : 20);
  });
}
