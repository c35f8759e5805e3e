// How well the real program repeats a slowdown, and whether its dry run foresees how long it takes.

#include "platform/timer.hpp"
#include "stats/summary.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

bool repeatability() {
  const Session session;
  session.write("e.toml",
                "runs = 20\nrepeats = 200\n[measure]\nworkload = 'fft'\nsize = '32KiB'\n"
                "[[interfere]]\nworkload = 'data-chain'\nallocated = '4*L2'\naccessed = [0, '4*L2']");
  static_cast<void>(session.rows({"run", "e.toml", "-o", "s.db"}));
  const std::vector<PointSummary> rows = summarise(Store::open(session.path("s.db"))).at(0).rows;
  const Estimate& slowdown = rows.at(1).slowdown;
  const Spread spread = spread_of(each_run(rows[1].runs, &RunResult::slowdown));
  fmt::print("A 32 KiB FFTW transform after 4*L2 of data: {:.3f} ({:.3f} to {:.3f})\n", slowdown.value,
             slowdown.low, slowdown.high);
  return all_met(
      {at_least("the low end of its interval", slowdown.low, 1),
       at_most("its coefficient of variation between processes", spread.deviation / spread.mean, 0.03),
       at_most("the distance from 1 with nothing accessed", std::abs(rows[0].slowdown.value - 1), 0.03)});
}

bool estimate() {
  const Session session;
  session.write("e.toml",
                "runs = 3\nrepeats = 12\n[measure]\nworkload = 'pointer-chase'\nsize = '4KiB'\n"
                "[[interfere]]\nworkload = 'data-chain'\naccessed = '24MiB'\nlanes = 1");
  const double estimated_ns = std::stod(session.rows({"run", "e.toml", "--dry-run"}).at(0)["estimated_ns"]);
  const std::int64_t start_ns = monotonic_ns();
  CsvRow row = session.rows({"run", "e.toml", "-o", "s.db"}).at(0);
  const double ratio = static_cast<double>(monotonic_ns() - start_ns) / estimated_ns;
  fmt::print("A {:.0f} ms trasher around a {:.0f} ns workload\n", std::stod(row["interfere_ns"]) / 1e6,
             std::stod(row["baseline_ns"]));
  return at_most("the factor between its real time and the dry run's", std::max(ratio, 1 / ratio), 1.5);
}

}  // namespace
}  // namespace rib::test

int main() {
  using namespace rib::test;
  return status_of([] { return all_met({repeatability(), estimate()}); });
}
