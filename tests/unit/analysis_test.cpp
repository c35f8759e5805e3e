#include <random>

#include "stats/precision.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/made_up_runs.hpp"

namespace rib::test {
namespace {

TEST_CASE("statistics of known data") {
  CHECK(median({5, 1, unknown, 3}) == 3);
  CHECK(median({4, 1, 2, 100}) == 3);
  CHECK(median_ratio(std::vector{2.0, 30.0, 8.0}, std::vector{1.0, 10.0, 0.0}) == 3);
  CHECK(student_factor(9) == Approx(2.262).epsilon(0.001));
  const Estimate mean = arithmetic_estimate(std::vector{1.0, 2.0, 3.0});
  CHECK(mean.value == 2);
  CHECK(mean.high == Approx(2 + 4.303 / std::sqrt(3)).epsilon(0.001));
  CHECK(geometric_estimate(std::vector{1.0, 4.0}).value == Approx(2));
}

TEST_CASE("what cannot be known is unknown") {
  CHECK(!geometric_estimate(std::vector{2.0}, 0.01).has_interval());
  CHECK(!geometric_estimate({}).known());
  CHECK(!geometric_estimate(std::vector{0.0, 40.0}).has_interval());
  CHECK(std::isnan(median_ratio(std::vector{1.0, 0.0}, std::vector{0.0, 0.0})));
}

TEST_CASE("runs that agree only because the timer is coarse do not give a zero-width interval") {
  RunResult run = run_of(40);
  run.step_ns = 40;
  CHECK(row_of({run, run, run}).ns.high == Approx(60));
}

TEST_CASE("intervals cover a known slowdown about 95% of the time") {
  const std::size_t runs = GENERATE(3U, 10U);
  Simulation simulation;
  int covered = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    PointSummary row;
    while (row.runs.size() < runs) row.runs.push_back(simulation.paired_run(1.4));
    covered += covers(slowdown_of(row, 0.95), 1.4) ? 1 : 0;
  }
  CHECK(covered >= 935);
  CHECK(covered <= 965);
}

TEST_CASE("runs that drift together count as fewer, and their interval still covers the truth") {
  Simulation simulation;
  int covered = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<double> runs = {simulation.noise(0.07)};
    while (runs.size() < 40) runs.push_back(std::pow(runs.back(), 0.7) * simulation.noise(0.05));
    covered += covers(geometric_estimate(runs), 1) ? 1 : 0;
  }
  CHECK(covered >= 450);  // taken as independent, under 60% would
}

TEST_CASE("a number of runs fixed from a pilot reaches the precision and keeps the coverage") {
  const double deviation = GENERATE(0.03, 0.06);
  Simulation simulation;
  int covered = 0;
  std::vector<double> reaches;
  for (int trial = 0; trial < 1500; ++trial) {
    PointSummary row;
    const auto run_until = [&](std::size_t runs) {
      while (row.runs.size() < runs) row.runs.push_back(run_of(1000, 1.4 * simulation.noise(deviation)));
    };
    run_until(pilot_runs);
    const std::uint64_t runs = runs_for_precision({&row, 1}, 0.02);
    run_until(runs);
    REQUIRE(runs_for_precision({&row, 1}, 0.02) == runs);  // a resumed batch decides the same
    const Estimate slowdown = slowdown_of(row, 0.95);
    covered += covers(slowdown, 1.4) ? 1 : 0;
    reaches.push_back(slowdown.high / slowdown.value - 1);
  }
  CHECK(covered >= 1500 * 0.935);
  CHECK(median(reaches) <= 0.02);
}

TEST_CASE("the tail is the 99th percentile of all the values") {
  const std::size_t count = GENERATE(1U, 2U, 100U, 101U, 1234U);
  std::mt19937_64 random(count);
  std::vector<double> values(count);
  Tail tail(count);
  for (double& value : values) tail.add(value = static_cast<double>(random() % 1000));
  CHECK(tail.p99() == Approx(quantile(values, 0.99)));
}

}  // namespace
}  // namespace rib::test
