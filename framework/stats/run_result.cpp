#include "stats/run_result.hpp"

#include <algorithm>

#include "stats/contrast.hpp"

namespace rib {
namespace {

/// Unknown for too few samples to tell.
double trend_of(const std::vector<double>& ticks) {
  const auto third = std::ssize(ticks) / 3;
  return third < 3
             ? unknown
             : median({ticks.end() - third, ticks.end()}) / median({ticks.begin(), ticks.begin() + third});
}

}  // namespace

const SeriesRecord* find_series(const MeasurementRecord& measurement, const std::string& phase,
                                std::string_view arm, std::int64_t pass) {
  const auto found = std::ranges::find_if(measurement.series, [&](const SeriesRecord& series) {
    return series.pass == pass && series.phase == phase && series.arm == arm;
  });
  return found == measurement.series.end() ? nullptr : &*found;
}

const std::vector<double>& RunSamples::ticks(std::string_view arm) {
  const auto [found, is_new] = ticks_.try_emplace(std::string(arm));
  std::vector<double>& values = found->second;
  const SeriesRecord* const series = is_new ? find_series(measurement_, phase_, arm) : nullptr;
  if (series == nullptr) return values;
  values.reserve(static_cast<std::size_t>(series->samples));
  store_.visit_samples(*series,
                       [&](const Sample& sample) { values.push_back(static_cast<double>(sample.ticks)); });
  return values;
}

double RunSamples::operations(std::string_view arm) const {
  std::vector<double> counts;
  if (const SeriesRecord* const series = find_series(measurement_, phase_, arm))
    store_.visit_samples(
        *series, [&](const Sample& sample) { counts.push_back(static_cast<double>(sample.operations)); });
  return median(std::move(counts));
}

double RunSamples::value_of(const Contrast& contrast, std::size_t stretch, std::size_t stretches) {
  const auto part = [&](std::string_view arm) {
    const std::span<const double> all = ticks(arm);
    return all.subspan(stretch * (all.size() / stretches), all.size() / stretches);
  };
  const WorkerRecord& worker = measurement_.worker;
  const double value =
      contrast_of(contrast, part(contrast.numerator), part(contrast.denominator), worker.step_ticks);
  if (contrast.kind == Contrast::Kind::time) return value / worker.ticks_per_ns;
  return contrast.per_operation ? value * operations(contrast.denominator) / operations(contrast.numerator)
                                : value;
}

RunResult RunSamples::reduce(const ExperimentRecord& experiment, Tail& tail, std::string_view own_arm) {
  const double rate = measurement_.worker.ticks_per_ns;
  RunResult run{.figures = std::vector(experiment.figures.size(), unknown),
                .step_ns = measurement_.worker.step_ticks / rate,
                .floor_ns = measurement_.worker.floor_ticks / rate,
                .circumstances = measurement_.circumstances,
                .flags = measurement_.flags};
  const SeriesRecord* const measured = find_series(measurement_, phase_, own_arm);
  if (measured == nullptr) return run;
  run.samples = measured->samples;
  run.segments = measured->segments;

  std::vector<double>& own = ticks_[std::string(own_arm)] = {};
  const bool has_idle = find_series(measurement_, phase_, arm::idle) != nullptr;
  std::vector<double> ticks_per_op;
  std::vector<double> interfere_ticks;
  for (std::vector<double>* values : {&own, &ticks_per_op, &interfere_ticks})
    values->reserve(static_cast<std::size_t>(run.samples));
  store_.visit_samples(*measured, [&](const Sample& sample) {
    tail.add(own.emplace_back(static_cast<double>(sample.ticks)) / rate);
    if (sample.operations > 0) ticks_per_op.push_back(own.back() / static_cast<double>(sample.operations));
    if (has_idle || sample.interfere_ticks > 0)
      interfere_ticks.push_back(static_cast<double>(sample.interfere_ticks));
  });
  run.ns_per_op = median(std::move(ticks_per_op)) / rate;
  run.interfere_ns = median(std::move(interfere_ticks)) / rate;
  run.ns = median(own) / rate;
  run.mean_ns = spread_of(own).mean / rate;
  run.trend = trend_of(own);
  run.baseline_ns = median(ticks(arm::baseline)) / rate;

  const auto over_baseline = [&](std::string_view name) {
    return value_of({.numerator = std::string(name),
                     .denominator = std::string(arm::baseline),
                     .per_operation = experiment.is_batched});
  };
  run.slowdown = over_baseline(own_arm);
  run.idle_slowdown = over_baseline(arm::idle);
  if (std::ranges::count(experiment.parameters, Part::baseline, &Column::part) > 0)
    run.undisturbed_slowdown = over_baseline(arm::undisturbed);
  for (std::size_t i = 0; i < run.figures.size(); ++i)
    run.figures[i] = median(store_.values(*measured, experiment.figures[i]));
  return run;
}

std::vector<double> each_run(std::span<const RunResult> runs, double RunResult::*field) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), field);
  return values;
}

}  // namespace rib
