#include "stats/findings.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/made_up_runs.hpp"

namespace rib::test {
namespace {

TEST_CASE("a speed-up does not hide a point that may be much slower, and times alone give no slowdown") {
  const auto row = [](double first, double second, std::int64_t size) {
    return row_of({run_of(1000, first), run_of(1000, second), run_of(1000, first)}, size);
  };
  std::vector summaries = {experiment_of({row(0.8, 0.801, 1), row(1, 9, 2)})};
  CHECK(rank_findings(summaries).at(0).row == &summaries[0].rows[1]);
  summaries[0].experiment.plot["y"] = "ns";
  CHECK(rank_findings(summaries).at(0).rank == Finding::Rank::no_slowdown);
}

TEST_CASE("findings are ranked, and noise is neither a finding nor negligible") {
  Simulation simulation;
  const auto experiment = [&](double slowdown, double deviation) {
    std::vector<PointSummary> rows;
    for (int point = 0; point < 40; ++point) {
      std::vector<RunResult> runs;
      while (runs.size() < 10)
        runs.push_back(run_of(1000, (point == 5 ? slowdown : 1) * simulation.noise(deviation)));
      rows.push_back(row_of(runs, point));
    }
    return experiment_of(rows);
  };
  const std::vector summaries = {experiment(unknown, unknown), experiment(1, 0.3),    experiment(1, 0.01),
                                 experiment(1.05, 0.01),       experiment(1.5, 0.01), experiment(3, 0.01)};
  using Rank = Finding::Rank;
  const std::vector<Finding> findings = rank_findings(summaries);
  const std::vector ranks = {Rank::large,      Rank::large,   Rank::measurable,
                             Rank::negligible, Rank::unclear, Rank::no_slowdown};
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    CHECK(findings[i].rank == ranks[i]);
    CHECK(findings[i].summary == &summaries[5 - i]);
  }
  CHECK(findings[0].row == &summaries[5].rows[5]);
}

}  // namespace
}  // namespace rib::test
