#include "study/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "stats/flags.hpp"
#include "study/bench/google_json.hpp"
#include "study/bench/sheets.hpp"

namespace rib::bench {
namespace {

/// Shorter than the time between interrupts, and so long that the timer's floor is nothing in it.
constexpr std::uint64_t warm_batch_ns = 1'000'000;
/// What the calls of one run should take in all, without the trashing.
constexpr double calls_ns = 40e6;
/// What the trashing for one condition should take in the whole suite. It limits the calls of large suites
/// only.
constexpr double trashing_budget_ns = 15e9;
constexpr std::uint64_t deciding_long_runs = 3;

void add_flags(Result& result, const PointSummary& row) {
  add_new_flags(result.flags, row.flags);
  add_new_flags(result.doubts, doubts_of(row));
}

}  // namespace

bool agrees(double long_ns, const Estimate& short_ns) {
  constexpr double tolerance = 1.05;
  return long_ns <= tolerance * std::fmax(short_ns.high, short_ns.value) &&
         long_ns >= std::fmin(short_ns.low, short_ns.value) / tolerance;
}

Study::Study(Lab& lab, const std::vector<Suite>& suites, bool writes_google_json)
    : lab_(lab),
      title_(suites.front().title + (suites.size() > 1 ? " and " + counted(suites.size() - 1, "other") : "")),
      writes_google_json_(writes_google_json) {
  for (const Suite& suite : suites) {
    for (const Subject& subject : suite.subjects) benchmarks_.push_back({&suite, &subject});
  }
  constexpr std::size_t large_suite = 50;  // which takes long enough
  runs_ = lab.runs(benchmarks_.size() > large_suite ? 4 : 5);
}

Lab::Handle Study::add(const Benchmark& one, const std::string& how, Point point, Goal goal) {
  point.stages.front().title = one.subject->name + one.subject->distinction;
  return lab_.add(one.suite->title + " " + how, one.subject->cpus, std::move(point), std::move(goal));
}

Point Study::warm_point(const Benchmark& one) {
  Point point{{one.subject->stage}};
  if (one.subject->stage.type->iterates) point.stages.front().batch_ns = warm_batch_ns;
  return point;
}

void Study::add_short_runs(Benchmark& one, double call_ns, bool has_one_cpu) {
  const bool iterates = one.subject->stage.type->iterates;
  const double sample_ns = iterates ? std::max<double>(call_ns, warm_batch_ns) : call_ns;
  one.points[Condition::warm] =
      add(one, "when warm", warm_point(one), {runs_, {3, iterates ? 12U : 100U, calls_ns}, Costs{sample_ns}});
  for (const auto& [condition, most] : {std::pair(Condition::lukewarm, 9U), {Condition::cold, 3U}}) {
    if (!has_one_cpu) continue;
    Point point = lab_.under(*one.subject, condition);
    point.protocol = paired_protocol({.before = Arm::Before::interference});
    const Stage& trasher = point.stages.back();
    const double trashing_ns = trasher.type->needs({trasher.values, Role::interfering}).call_ns;
    const double repeats =
        std::min(calls_ns / std::max(call_ns, 1.0),
                 trashing_budget_ns / static_cast<double>(benchmarks_.size() * runs_) / trashing_ns);
    const Costs costs{trashing_ns + call_ns};
    one.points[condition] = add(one, fmt::format("when {}", name_of(condition)), std::move(point),
                                {runs_, {1, most, repeats * costs.repeat_ns}, costs});
  }
}

void Study::foresee() {
  for (Benchmark& one : benchmarks_) {
    if (one.long_runs) add_short_runs(one, 0, true);
  }
}

Estimate Study::time_of(const Benchmark& one, Condition condition, std::size_t phase) const {
  if (!one.points.contains(condition)) return {};
  const PointSummary& row = lab_.rows(one.points.at(condition))[phase];
  return one.subject->stage.type->iterates ? row.ns_per_op : row.ns;
}

// The long run goes first, so a benchmark that crashes or hangs does so once, and not in each condition.
void Study::ask() {
  const std::string scratch = nearest_existing(lab_.request().batch.scratch);
  for (Benchmark& one : benchmarks_) {
    const Stage& stage = one.subject->stage;
    try {
      static_cast<void>(stage.type->needs({stage.values, Role::measured, 1, scratch}));
      Point point = warm_point(one);
      point.protocol = {.arms = {{std::string(arm::measured)}}, .orders = {{0}}, .is_long = true};
      one.long_runs = add(one, "in long runs", std::move(point), {lab_.runs(1)});
    } catch (const Skip& skip) {
      one.refusal = {Failure::Kind::skipped, 0, skip.what()};
    } catch (const std::runtime_error& error) {
      one.refusal = {Failure::Kind::failed, 0, error.what()};
    }
  }
  if (std::ranges::none_of(benchmarks_, [](const Benchmark& one) { return one.long_runs.has_value(); }))
    return;
  lab_.measure();
  for (Benchmark& one : benchmarks_) {
    if (failure_of(one).kind != Failure::Kind::none) continue;
    const PointSummary& row = lab_.rows(*one.long_runs).front();
    const RunResult& run = row.runs.front();
    lab_.want(*one.long_runs, lab_.runs(repetitions_of(one)));
    // A call may take far longer than the part of it that is timed.
    const double calls = run.ns > 0 ? run.ns / run.ns_per_op : 1;
    add_short_runs(one, static_cast<double>(run.circumstances.wall_ns) / calls, !row.has(several_cpus_flag));
  }
  lab_.measure();
  for (const Benchmark& one : benchmarks_) {
    for (std::size_t phase = 0;
         failure_of(one).kind == Failure::Kind::none && phase < lab_.rows(*one.long_runs).size(); ++phase) {
      if (!agrees(lab_.rows(*one.long_runs)[phase].ns_per_op.value, time_of(one, Condition::warm, phase)))
        lab_.want(*one.long_runs, lab_.runs(std::max(deciding_long_runs, repetitions_of(one))));
    }
  }
  lab_.measure();
}

std::uint64_t Study::repetitions_of(const Benchmark& one) const {
  const std::string& said = lab_.notes(*one.long_runs).remarks;
  return said.empty() ? 1 : static_cast<std::uint64_t>(bridge::decode_remarks(said).repetitions);
}

Failure Study::failure_of(const Benchmark& one) const {
  if (!one.long_runs) return one.refusal;
  for (const auto& [condition, point] : one.points) {
    Failure failure = lab_.failure(point);
    if (failure.kind > Failure::Kind::several_cpus) return failure;
  }
  return lab_.failure(*one.long_runs);
}

Result Study::result_of(const Benchmark& one, std::size_t phase) const {
  const Subject& subject = *one.subject;
  Result result{.file = one.suite->title,
                .name = subject.name + subject.distinction,
                .phase = subject.stage.type->phases()[phase],
                .failure = failure_of(one)};
  if (result.failure.kind != Failure::Kind::none) return result;
  if (const std::string& said = lab_.notes(*one.long_runs).remarks; !said.empty())
    result.remarks = bridge::decode_remarks(said);
  const bool has_one_cpu = std::ranges::none_of(one.points, [&](const auto& entry) {
    return lab_.failure(entry.second).kind == Failure::Kind::several_cpus;
  });
  for (const auto& [condition, point] : one.points) {
    PointSummary row = lab_.rows(point)[phase];
    if (condition == Condition::warm) std::erase(row.flags, flag::skewed);  // the warm time is a mean
    add_flags(result, row);
    if (condition != Condition::warm && has_one_cpu) result.slowdowns[condition] = row.slowdown;
  }

  const PointSummary& long_runs = lab_.rows(*one.long_runs)[phase];
  const Estimate short_ns = time_of(one, Condition::warm, phase);
  result.warm = long_runs.ns_per_op;
  result.long_runs_ns = each_run(long_runs.runs, &RunResult::ns_per_op);
  if (long_runs.runs.size() == 1 && agrees(result.warm.value, short_ns)) {
    result.warm.low = std::min(short_ns.low, result.warm.value);
    result.warm.high = std::max(short_ns.high, result.warm.value);
  } else if (short_ns.known() && !agrees(result.warm.value, short_ns)) {
    add_flags(result, {.flags = {std::string(flag::long_runs)}});
  }
  for (const std::string_view own : {several_cpus_flag, flag::disturbed}) {
    if (long_runs.has(own)) add_flags(result, {.flags = {std::string(own)}});
  }
  if (!has_one_cpu) {
    add_flags(result, {.flags = {std::string(several_cpus_flag)}});
    return result;
  }
  result.lukewarm = time_of(one, Condition::lukewarm, phase);
  result.cold = time_of(one, Condition::cold, phase);
  if (!result.lukewarm.known()) return result;
  const PointSummary& single = lab_.rows(one.points.at(Condition::lukewarm))[phase];
  const double iterations = single.ns.value / result.lukewarm.value;
  result.call_iterations = std::isfinite(iterations) ? std::max(std::round(iterations), 1.0) : 1;
  result.warm_single = single.baseline_ns.times(1 / result.call_iterations);
  return result;
}

Findings Study::answer() {
  std::vector<Result> results;
  for (const Benchmark& one : benchmarks_) {
    for (std::size_t phase = 0; phase < one.subject->stage.type->phases().size(); ++phase)
      results.push_back(result_of(one, phase));
  }
  Answer answer{title_, describe(results), table_of(results, false), table_of(results, true)};
  if (Chart chart = chart_of(results, title_, lab_.machine()); !chart.curves.empty())
    answer.charts = {std::move(chart)};
  Findings findings{.answers = {std::move(answer)}, .notes = notes_on_flags(results)};
  if (writes_google_json_) findings.document = google_json(results, title_, lab_.machine(), lab_.started());
  findings.status = std::ranges::count(results, status::failed, &Result::status) > 0 ? 1 : 0;
  return findings;
}

}  // namespace rib::bench
