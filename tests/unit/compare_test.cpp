#include "stats/compare.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/made_up_runs.hpp"

namespace rib::test {
namespace {

TEST_CASE("a drift in the machine's speed is not taken for a difference") {
  const double sensitivity = GENERATE(0.0, 0.5, 1.0);
  const double old_share = GENERATE(0.0, 0.2);
  const double new_share = GENERATE(0.8, 1.0);
  Simulation simulation;
  int covered = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const auto before = simulation.timed_runs(1000, old_share, sensitivity);
    covered +=
        covers(compare_runs(before, simulation.timed_runs(1000, new_share, sensitivity), 0.95).ratio, 1) ? 1
                                                                                                         : 0;
  }
  CHECK(covered >= 55);
}

TEST_CASE("runs of like speed are compared, though time is no power of speed") {
  const int runs = GENERATE(8, 20, 100);
  const double new_idle_share = GENERATE(0.2, 0.6);
  CAPTURE(runs, new_idle_share);
  Simulation simulation;
  int covered = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto before = simulation.throttled_runs(1000, 0.2, runs);
    const auto after = simulation.throttled_runs(1250, new_idle_share, runs);
    covered += covers(compare_runs(before, after, 0.95).ratio, 1.25) ? 1 : 0;
  }
  CHECK(covered >= 935);
}

TEST_CASE("a change of a quarter is found in 20 runs beside a sibling that comes and goes") {
  Simulation simulation;
  int found = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto before = simulation.throttled_runs(1000, 0.2, 20);
    found += compare_runs(before, simulation.throttled_runs(1250, 0.2, 20), 0.995).ratio.low > 1 ? 1 : 0;
  }
  CHECK(found >= 170);
}

TEST_CASE("among many unchanged points none is called different, and a true change is") {
  Simulation simulation;
  int false_alarms = 0;
  int found = 0;
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<PointSummary> old_rows;
    std::vector<PointSummary> new_rows;
    for (int point = 0; point < 30; ++point) {
      old_rows.push_back(row_of(simulation.timed_runs(1000, 0.1, 1), point));
      new_rows.insert(new_rows.begin(),
                      row_of(simulation.timed_runs(point == 7 ? 1250 : 1000, 0.1, 1), point));
    }
    const Results before = {{experiment_of(old_rows)}};
    const Results after = {{experiment_of(new_rows)}};
    for (const ComparedRow& point : compare(before, after).rows) {
      const std::string_view verdict = point.judgement.verdict;
      const bool changed = point.new_row->parameters[0] == Cell(7L);
      (changed ? found : false_alarms) += verdict == "slower" || (verdict == "faster" && !changed) ? 1 : 0;
    }
  }
  CHECK(false_alarms <= 1);
  CHECK(found >= 18);
}

TEST_CASE("verdicts follow the interval") {
  const auto verdict_of = [](const Estimate& ratio) {
    return judge_ratios(ratio, {}, {}, {.resolve = 0.05}).verdict;
  };
  CHECK(verdict_of({1.02, 0.99, 1.049}) == "same");
  CHECK(verdict_of({1.005, 1.002, 1.008}) == "slower");
  CHECK(verdict_of({1.05, 1.01, 1.09}) == "slower");
  CHECK(verdict_of({0.8, 0.7, 0.9}) == "faster");
  CHECK(verdict_of({1.0, 0.9, 1.1}) == "unclear");
  CHECK(verdict_of({2.0}) == "unclear");
}

TEST_CASE("a point from another model of CPU or another priority leaves the gate open") {
  const double ns = GENERATE(50.0, 400.0);
  const auto results = [](double each) {
    std::vector<RunResult> runs;
    for (const double noise : {1.0, 1.004, 0.997, 1.002, 0.999}) runs.push_back(run_of(each * noise));
    return Results{{experiment_of({row_of(runs)})}};
  };
  const Results before = results(100);
  Results after = results(ns);
  ExperimentRecord& experiment = after.experiments[0].experiment;
  const Criteria criteria{.fail_above = 0.5};
  experiment.machine.name = "another host";
  CHECK(compare(before, after, criteria).gate() == (ns < 100 ? Gate::passed : Gate::failed));
  SECTION("the model") { experiment.machine.cpu_model = "another"; }
  SECTION("the kind of core") { experiment.machine.core_type = "another"; }
  SECTION("the priority") { experiment.realtime = true; }
  const Comparison comparison = compare(before, after, criteria);
  CHECK(comparison.gate() == Gate::open);
  CHECK(!comparison.rows.at(0).obstacle().empty());
}

TEST_CASE("a comparison takes the latest variant, and shows points that one side lacks") {
  const auto row = [](double ns, std::int64_t size) { return row_of({run_of(ns), run_of(ns)}, size); };
  const Results before = {{experiment_of({row(100, 1), row(100, 2)})}};
  const Results after = {
      {experiment_of({row(300, 1), row(100, 3)}, "b", "3"), experiment_of({row(200, 1)}, "c", "2")}};
  const Comparison comparison = compare(before, after);
  REQUIRE(comparison.rows.size() == 3);
  CHECK(comparison.rows[0].judgement.median.value == Approx(3));
  CHECK(comparison.rows[1].old_row == nullptr);
  CHECK(comparison.rows[2].new_row == nullptr);
  CHECK_THAT(comparison.notes.at(0), Says("variant c of the new store is left out"));
}

}  // namespace
}  // namespace rib::test
