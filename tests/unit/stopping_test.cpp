// The verdicts and the stopping rule, on simulated runs.

#include <cmath>
#include <functional>
#include <random>

#include "stats/contrast.hpp"
#include "stats/departure.hpp"
#include "stats/difference.hpp"
#include "stats/looks.hpp"
#include "stats/verdict.hpp"
#include "study/explain/causes.hpp"
#include "study/sizing.hpp"
#include "tests/support/catch.hpp"

namespace rib {
namespace {

using Kind = Contrast::Kind;

/// A made-up core whose speed drifts and jumps, with interrupts, and a timer that steps.
class DriftingCore {
 public:
  static constexpr double step = 24.5;

  explicit DriftingCore(unsigned seed) : random_(seed) {}

  /// One run of two subjects that take turns. `ticks_of` gives a subject's undisturbed time for a call.
  std::array<std::vector<double>, 2> run(const std::function<double(std::size_t, std::size_t)>& ticks_of,
                                         std::size_t repeats, std::size_t block) {
    std::array<std::vector<double>, 2> ticks;
    for (std::size_t turn = 0; turn < 2 * repeats; ++turn) {
      const std::size_t subject = (turn + 1) / 2 % 2;
      speed_ *= std::exp(0.002 * heavy());
      if (uniform() < 0.02) speed_ = uniform() < 0.5 ? 1 : 1.7;
      for (std::size_t call = 0; call < block; ++call) {
        const double time = ticks_of(subject, ticks[subject].size()) * speed_ +
                            (uniform() < 0.002 ? 5000 / std::sqrt(uniform()) : 0);
        ticks[subject].push_back(std::round(std::floor(time / step + uniform()) * step));
      }
    }
    return ticks;
  }

  double uniform() { return (static_cast<double>(random_()) + 0.5) / 4294967296.0; }
  /// Symmetric, with tails that fall as the cube of the distance.
  double heavy() { return std::pow(uniform(), -1.0 / 3) - std::pow(uniform(), -1.0 / 3); }

 private:
  std::mt19937 random_;
  double speed_ = 1;
};

Judgement judge_rows(const RunRatios& runs, const Criteria& criteria, double rows) {
  return judge_runs(runs, criteria, error_rate * share_of_look(runs.median.size()) / rows);
}

/// Follows the rule as the study does. `add_run` adds a value to each kind of ratio.
Judgement follow_rule(const std::function<void(RunRatios&)>& add_run, const Criteria& criteria = {},
                      bool is_placed = false, std::size_t looks = 8) {
  RunRatios runs{.is_placed = is_placed};
  Judgement row;
  for (std::size_t look = 0; look < looks && !row.is_settled; ++look) {
    while (runs.median.size() < runs_at_look(look)) add_run(runs);
    row = judge_rows(runs, criteria, 1);
  }
  return row;
}

void add_ratios(RunRatios& runs, double median, double mean, double tail) {
  runs.median.push_back(median);
  runs.mean.push_back(mean);
  runs.tail.push_back(tail);
}

Judgement judge_calls(const std::function<double(std::size_t, std::size_t)>& ticks_of,
                      const Criteria& criteria = {}) {
  constexpr std::size_t block = 16;
  DriftingCore core(1);
  return follow_rule(
      [&](RunRatios& runs) {
        const auto ticks = core.run(ticks_of, 32, block);
        const auto ratio = [&](Kind kind) {
          return contrast_of({"", "", kind, block}, ticks[1], ticks[0], DriftingCore::step);
        };
        add_ratios(runs, ratio(Kind::fine_median), ratio(Kind::mean), ratio(Kind::tail));
      },
      criteria);
}

bool finds_change(const Judgement& row) {
  return row.verdict == verdict::slower || row.verdict == verdict::faster;
}

TEST_CASE("the fine median resolves a fifth of the timer's step, and ignores interrupts") {
  std::vector<double> ticks(80, 100);
  ticks.resize(100, 110);
  CHECK(median(ticks) == 100);
  CHECK(fine_median(ticks, 10) == Approx(102));
  ticks.resize(110, 5000);
  CHECK(fine_median(ticks, 10) == Approx(102));
}

TEST_CASE("a contrast is unknown when the timer reads nothing, and a tail needs a hundred samples") {
  const std::vector<double> zeros(8, 0);
  const std::vector<double> tens(8, 10);
  for (const Kind kind : {Kind::fine_median, Kind::mean})
    CHECK(std::isnan(contrast_of({"", "", kind}, tens, zeros, 1)));
  CHECK(std::isnan(contrast_of({"", "", Kind::tail}, tens, tens, 1)));
}

TEST_CASE("half a step of the timer is found under drift, and nothing where there is nothing") {
  const Judgement slower =
      judge_calls([](std::size_t subject, std::size_t) { return subject == 1 ? 1212 : 1200; });
  CHECK(slower.verdict == verdict::slower);
  CHECK(slower.moved == moved::median);
  CHECK(slower.median.value == Approx(1.01).margin(0.002));
  CHECK(judge_calls([](std::size_t, std::size_t) { return 1200; }).verdict == verdict::same);
}

TEST_CASE("a change in the mean or the tail alone gives a verdict, and fails a gate") {
  const auto rare = [](std::size_t subject, std::size_t call) {
    return subject == 1 && call % 200 == 7 ? 200'000 : 2000;
  };
  const Judgement of_mean = judge_calls(rare);
  CHECK(of_mean.verdict == verdict::slower);
  CHECK(of_mean.moved == moved::mean);
  CHECK(judge_calls(rare, {.fail_above = 0.1}).gate == Gate::failed);

  DriftingCore core(2);
  const auto tail_only = [&](RunRatios& runs) {
    add_ratios(runs, std::exp(0.002 * core.heavy()), std::exp(0.01 * core.heavy()),
               1.5 * std::exp(0.1 * core.heavy()));
  };
  CHECK(follow_rule(tail_only).moved == moved::tail);
  CHECK(follow_rule(tail_only, {.fail_above = 0.1}).gate == Gate::failed);
}

TEST_CASE("a tail that is one step of the timer longer has not surely moved") {
  RunRatios runs;
  for (std::size_t run = 0; run < runs_at_look(0); ++run) add_ratios(runs, 1, 1, 1.09);
  CHECK(judge_rows(runs, {}, 1).moved == moved::tail);
  runs.step_share = 0.1;
  CHECK(judge_rows(runs, {}, 1).verdict == verdict::same);
}

TEST_CASE("a gain in the median does not hide a loss in the mean, nor the other way round") {
  CHECK(follow_rule([](RunRatios& runs) { add_ratios(runs, 0.8, 1.3, 1); }).verdict == verdict::slower);
  CHECK(follow_rule([](RunRatios& runs) { add_ratios(runs, 1.3, 0.8, 1); }).verdict == verdict::slower);
  CHECK(follow_rule([](RunRatios& runs) { add_ratios(runs, 0.8, 0.78, 0.7); }).moved == moved::median);
}

// The noise is so large that the rule takes every look. A rate of 1% allows 6 of the 600 commands.
TEST_CASE("the stopping rule keeps its error rate under drift and heavy tails") {
  constexpr int commands = 600;
  const bool is_placed = GENERATE(false, true);
  DriftingCore core(3);
  int wrong = 0;
  int wrong_by_plain_intervals = 0;
  for (int command = 0; command < commands; ++command) {
    std::array<double, placing::builds> layouts{};
    for (double& layout : layouts) layout = is_placed ? 0.02 * core.heavy() : 0;
    double noise = 0.05;
    bool has_plain_error = false;
    wrong += static_cast<int>(finds_change(follow_rule(
        [&](RunRatios& runs) {
          // The machine's drift cancels in a pair, but for the change between its turns. The noise drifts
          // too.
          noise = std::clamp(noise * std::exp(0.2 * core.heavy()), 0.02, 0.2);
          const auto ticks = core.run([](std::size_t, std::size_t) { return 2000; }, 2, 1);
          const double ratio =
              contrast_of({"", "", Kind::fine_median}, ticks[1], ticks[0], DriftingCore::step) *
              std::exp(noise * core.heavy() + layouts.at(runs.median.size() % placing::builds));
          add_ratios(runs, ratio, ratio * std::exp(noise * core.heavy()),
                     ratio * std::exp(4 * noise * core.heavy()));
          if (runs.median.size() % 8 != 0) return;
          const Estimate plain = geometric_estimate(runs.median);
          has_plain_error |= plain.low > 1 || plain.high < 1;
        },
        {}, is_placed, 6)));
    wrong_by_plain_intervals += static_cast<int>(has_plain_error);
  }
  CHECK(wrong <= commands / 100);
  CHECK(wrong_by_plain_intervals > commands / 20);
}

TEST_CASE("the stopping rule keeps its error rate when each process is either quick or slow") {
  constexpr int commands = 1000;
  DriftingCore core(6);
  const auto process = [&] { return (core.uniform() < 0.5 ? 1 : 1.2) * std::exp(0.002 * core.heavy()); };
  int wrong = 0;
  for (int command = 0; command < commands; ++command) {
    wrong += static_cast<int>(finds_change(follow_rule(
        [&](RunRatios& runs) {
          const double time = process();
          const double ratio = time / process();
          add_ratios(runs, ratio, ratio, ratio);
        },
        {}, false, 6)));
  }
  CHECK(wrong <= commands / 100);
}

TEST_CASE("the stopping rule keeps its error rate when the ratio itself drifts") {
  constexpr int commands = 1000;
  const double correlation = GENERATE(0.3, 0.6);  // the second is the most that the rule allows for unseen
  const bool is_placed = GENERATE(false, true);
  DriftingCore core(7);
  int wrong = 0;
  double drift = 0;
  const auto add_run = [&](RunRatios& runs) {
    drift = correlation * drift + 0.1 * core.heavy();
    add_ratios(runs, std::exp(drift), std::exp(drift), std::exp(drift));
  };
  for (int command = 0; command < commands; ++command)
    wrong += static_cast<int>(finds_change(follow_rule(add_run, {}, is_placed, 6)));
  CHECK(wrong <= commands / 100);
}

// Its looks end when the intervals are narrow, and it names a cause whose interval lies above 0.
TEST_CASE("explain keeps its error rate for a cause that is absent, when the runs drift") {
  constexpr int commands = 400;
  const double correlation = GENERATE(0.0, 0.6);
  const std::vector<Arm> arms = explain::causes_protocol({}, {}).arms;
  DriftingCore core(8);
  int wrong = 0;
  for (int command = 0; command < commands; ++command) {
    std::vector<double> drifts(arms.size());
    std::vector<explain::ArmTimes> runs;
    explain::Causes causes;
    for (std::size_t look = 0; look < 4 && (look == 0 || !causes.is_precise()); ++look) {
      while (runs.size() < runs_at_look(look)) {
        explain::ArmTimes& times = runs.emplace_back();
        for (std::size_t i = 0; i < arms.size(); ++i) {
          const bool lacks_data =
              arms[i].name.starts_with(arm::measured) && arms[i].levelling.depth < Levelling::Depth::data;
          times[arms[i].name] =
              (lacks_data ? 2000 : 1000) + (drifts[i] = correlation * drifts[i] + 30 * core.heavy());
        }
      }
      causes = explain::split(runs, 0, {}, 1, 1 - usual_error * share_of_look(runs.size()));
    }
    wrong += static_cast<int>(explain::is_shown(causes.extra_of(explain::Cause::code)));
  }
  CHECK(wrong <= commands * usual_error);
}

TEST_CASE("a long run is held against the short runs of its own placement") {
  RunRatios runs{.is_placed = true};
  for (std::size_t run = 1; run <= 8; ++run) runs.median.push_back(run % placing::offsets == 0 ? 0.7 : 1.1);
  CHECK(departure_of(0.705, 0, runs, 0.01) == 0);
  CHECK(departure_of(0.9, 0, runs, 0.01) == 1);
  CHECK(departure_of(0.9, 1, runs, 0.01) == -1);
  CHECK(departure_of(3, 0, {}, 0.01) == 0);
}

TEST_CASE("no row that a gate fails is faster without the gate") {
  const Estimate gain{0.8, 0.79, 0.81};
  const Estimate loss{1.5, 1.4, 1.6};
  for (const auto& [mean, tail] : {std::pair(loss, gain), {gain, loss}}) {
    CHECK(judge_ratios(gain, mean, tail, {.fail_above = 0.05}).gate == Gate::failed);
    CHECK(judge_ratios(gain, mean, tail, {}).verdict == verdict::slower);
  }
}

TEST_CASE("subjects are ranked by one statistic") {
  const auto exactly = [](double ratio) { return Estimate{ratio, ratio - 0.001, ratio + 0.001}; };
  // The first has a far shorter tail, but the second is the quicker.
  const std::vector others = {judge_ratios(exactly(1), exactly(1), exactly(0.5), {}),
                              judge_ratios(exactly(0.9), exactly(0.9), exactly(0.9), {})};
  REQUIRE(others[0].moved == moved::tail);
  CHECK(standing_of(others, 0.01).leaders == std::vector<std::size_t>{2});
}

TEST_CASE("more rows get wider intervals, and one run decides nothing") {
  RunRatios runs;
  for (std::size_t run = 0; run < runs_at_look(0); ++run)
    add_ratios(runs, 1 + 0.01 * static_cast<double>(run * 5 % 8), 1, 1);
  CHECK(judge_rows(runs, {}, 10).median.high > judge_rows(runs, {}, 1).median.high);
  CHECK(judge_rows({}, {}, 1).verdict == verdict::unclear);
  CHECK(judge_rows({{2}, {2}, {2}}, {.fail_above = 0.05}, 1).gate == Gate::open);
}

TEST_CASE("a loop that lies elsewhere in its function is the same, and more work in it is slower") {
  constexpr std::array<double, placing::offsets> speeds = {1, 1.3, 1, 1.05};
  for (const double work : {1.0, 1.1}) {
    DriftingCore core(4);
    const Judgement row = follow_rule(
        [&](RunRatios& runs) {
          const std::size_t run = runs.median.size();
          const double ratio = work * speeds.at((run + 1) % placing::offsets) /
                               speeds.at(run % placing::offsets) * std::exp(0.003 * core.heavy());
          add_ratios(runs, ratio, ratio, ratio);
        },
        {}, true);
    CHECK(row.verdict == (work > 1 ? verdict::slower : verdict::same));
    CHECK(row.median.value == Approx(work).margin(0.01));
  }
}

RunSize size_after(const Costs& costs, bool is_warm) {
  return size_for({2, 1024, 30e6, is_warm}, costs, 2, 2);
}

TEST_CASE("after a disturbed first run, rare slow calls still do not move the median") {
  const double call_ns = GENERATE(10e3, 150e3, 5e6);
  const RunSize size = size_after({.repeat_ns = 20e6, .call_ns = call_ns}, true);
  const std::vector<double> steady(size.block * size.repeats, 1000);
  std::vector<double> stalling = steady;
  stalling.front() = stalling.back() = 200'000;
  CHECK(contrast_of({"a", "b", Kind::fine_median, size.block}, stalling, steady, 1) == Approx(1));
}

TEST_CASE("runs of long calls, and cold ones, keep to the fewest turns") {
  CHECK(size_after({.repeat_ns = 2e9, .call_ns = 0.5e9}, true).repeats == 2);
  const RunSize cold = size_after({.repeat_ns = 40e6, .call_ns = 10e3}, false);
  CHECK(cold.repeats == 2);
  CHECK(cold.block == 1);
}

TEST_CASE("two stores' slowdowns are compared whatever became of their times") {
  DriftingCore core(5);
  const auto runs_of = [&](double ns, double slowdown) {
    std::vector<RunResult> runs(10);
    for (RunResult& run : runs)
      run = {.ns = ns * slowdown, .baseline_ns = ns, .slowdown = slowdown * std::exp(0.02 * core.heavy())};
    return runs;
  };
  const Estimate grown = compare_slowdowns(runs_of(1000, 2), runs_of(500, 3), 0.95);
  CHECK(grown.value == Approx(1.5).epsilon(0.03));
  CHECK(grown.low > 1.3);
  const Estimate kept = compare_slowdowns(runs_of(1000, 2), runs_of(1700, 2), 0.95);
  CHECK((kept.low < 1 && kept.high > 1));
  CHECK(!compare_slowdowns(runs_of(1000, unknown), runs_of(1000, 2), 0.95).known());
}

}  // namespace
}  // namespace rib
