#include "stats/flags.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/made_up_runs.hpp"

namespace rib::test {
namespace {

using RowFlags = std::vector<std::string>;

TEST_CASE("each reason for doubt is flagged, and a sound row is not") {
  const auto flags = [](auto change) {
    RunResult run = run_of(5000, 2);
    run.floor_ns = 27;
    run.idle_slowdown = 1.05;
    change(run);
    return row_of({run, run}).flags;
  };
  CHECK(flags([](RunResult&) {}).empty());
  CHECK(row_of({run_of(5000)}).flags == RowFlags{"one-run"});
  CHECK(flags([](RunResult& run) { run.baseline_ns = 100; }) == RowFlags{"near-floor"});
  CHECK(flags([](RunResult& run) { run.idle_slowdown = 1.8; }) == RowFlags{"waiting"});
  CHECK(row_of({run_of(5000, 1, 10), run_of(5000, 1, 6)}).flags == RowFlags{"speed-varied"});
  CHECK(flags([](RunResult& run) { run.circumstances.page_faults = 40; }) == RowFlags{"page-faults"});
  CHECK(flags([](RunResult& run) { run.circumstances = {.wall_ns = 100, .cpu_ns = 50, .preemptions = 9}; }) ==
        RowFlags{"disturbed"});
  CHECK(flags([](RunResult& run) { run.flags = "no-huge-pages"; }) == RowFlags{"no-huge-pages"});
}

TEST_CASE("skew, drift, shared CPUs, missing work and tiny segments are flagged, and their likes are not") {
  const auto flags = [](auto change) {
    std::vector<RunResult> runs(6, run_of(5000));
    for (std::size_t i = 0; i < runs.size(); ++i) {
      runs[i].mean_ns = 5200;
      runs[i].floor_ns = 27;
      runs[i].circumstances = {
          .wall_ns = 100, .cpu_ns = 100, .core_ghz = 3, .nops_per_ns = 10, .is_plugin = 1};
      runs[i].ns_per_op = 5000;
      runs[i].trend = 1 + 0.001 * static_cast<double>(i % 2);
      change(runs[i], i);
    }
    return join(row_of(runs).flags, " ");
  };
  CHECK(flags([](RunResult&, std::size_t) {}).empty());
  CHECK(flags([](RunResult& run, std::size_t) { run.mean_ns = 9000; }) == "skewed");
  CHECK(flags([](RunResult& run, std::size_t i) { run.mean_ns *= i < 2 ? 50 : 1; }).empty());  // interrupts
  CHECK(flags([](RunResult& run, std::size_t) { run.trend *= 1.2; }) == "drifting");
  CHECK(flags([](RunResult& run, std::size_t) { run.trend *= 0.8; }) == "drifting");
  CHECK(flags([](RunResult& run, std::size_t i) { run.trend = i % 3 == 0 ? 1.7 : 1; }).empty());  // a sibling
  CHECK(flags([](RunResult& run, std::size_t) { run.circumstances.growth = 20; }) == "drifting");
  CHECK(flags([](RunResult& run, std::size_t) { run.circumstances.growth = 1.9; }).empty());
  CHECK(flags([](RunResult& run, std::size_t) { run.circumstances.shared_cpu_ns = 60; }) ==
        "threads-share-cpu");
  CHECK(flags([](RunResult& run, std::size_t) { run.ns_per_op = 0.6; }) == "few-cycles");
  CHECK(flags([](RunResult& run, std::size_t) { run.segments = 100; }) == "near-floor");
}

TEST_CASE("a baseline of another workload is not taken for waiting") {
  const auto flags = [](double slowdown, double idle) {
    RunResult run = run_of(5000, slowdown);
    run.undisturbed_slowdown = 3;
    run.idle_slowdown = idle;
    return row_of({run, run}).flags;
  };
  CHECK(flags(3, 3).empty());
  CHECK(flags(6, 3.1).empty());
  CHECK(flags(6, 5.5) == RowFlags{"waiting"});
}

TEST_CASE("people are shown a doubt where it could change the conclusion, with advice that fits") {
  const auto doubts = [](double first, double second) {
    std::vector<RunResult> runs;
    for (int i = 0; i < 3; ++i) runs.insert(runs.end(), {run_of(5000, first, 10), run_of(8000, second, 6)});
    const PointSummary row = row_of(runs);
    REQUIRE(row.flags == RowFlags{"speed-varied"});
    return doubts_of(row);
  };
  CHECK(doubts(2, 2.2).empty());
  CHECK(doubts(0.99, 1.01).empty());
  CHECK(doubts(0.9, 1.4) == RowFlags{"speed-varied"});
  CHECK(doubts(unknown, unknown) == RowFlags{"speed-varied"});

  const auto advice = [](double interfere_ns) {
    RunResult run = run_of(400, 10);
    run.floor_ns = 27;
    run.interfere_ns = interfere_ns;
    const PointSummary row = row_of({run, run});
    FlagNotes notes;
    notes.add(row, row.flags);
    return notes.lines().at(0);
  };
  CHECK_THAT(advice(1e6), Says("lower bound") && !Says("Do more work"));
  CHECK_THAT(advice(unknown), Says("Do more work"));
}

TEST_CASE("an idle control that clearly exceeds the slowdown is not taken for its cause") {
  const auto flags = [](const std::vector<std::pair<double, double>>& slowdowns_and_idles) {
    std::vector<RunResult> runs;
    for (const auto& [slowdown, idle] : slowdowns_and_idles) {
      runs.push_back(run_of(5000, slowdown));
      runs.back().idle_slowdown = idle;
    }
    return row_of(runs).flags;
  };
  CHECK(flags({{1.12, 1.45}, {1.15, 1.5}, {1.13, 1.4}}) == RowFlags{"idle-exceeds"});
  CHECK(flags({{1, 1.35}, {1.02, 1.4}, {1.01, 1.3}}) == RowFlags{"idle-exceeds"});
  CHECK(flags({{1.2, 1.45}, {2, 2.4}, {3, 3.65}}) ==
        RowFlags{"idle-exceeds"});  // in every run, though they vary
  CHECK(flags({{1.5, 1.2}, {1.5, 2.4}, {1.5, 1.6}}) == RowFlags{"waiting"});  // may be chance
  CHECK(flags({{1.5, 1.53}, {1.5, 1.53}, {1.5, 1.53}}) == RowFlags{"waiting"});
  CHECK(flags({{0.8, 1}, {0.8, 1}, {0.8, 1}}).empty());  // the interference helps
}

TEST_CASE("a baseline far above the same workload's elsewhere is flagged") {
  const auto row = [](double ns, std::int64_t amount) {
    return row_of({run_of(ns, 1), run_of(ns, 1)}, amount);
  };
  const auto flagged = [&](Part part) {
    ExperimentSummary summary = experiment_of({row(1000, 1), row(1900, 2), row(3000, 3)});
    summary.experiment.parameters.at(0).part = part;
    flag_cold_baselines(summary);
    std::vector<bool> result;
    result.reserve(summary.rows.size());
    for (const PointSummary& one : summary.rows)
      result.push_back(std::ranges::count(one.flags, flag::cold_baseline) > 0);
    return result;
  };
  CHECK(flagged(Part::interferer) == std::vector{false, false, true});
  CHECK(flagged(Part::measured) == std::vector{false, false, false});
}

}  // namespace
}  // namespace rib::test
