#include "analysis/run_result.hpp"

#include <algorithm>

namespace rib {
namespace {

std::vector<double> ticks_of(const Store& store, const SeriesRecord* series) {
  std::vector<double> ticks;
  if (series == nullptr) return ticks;
  ticks.reserve(static_cast<std::size_t>(series->samples));
  store.visit_samples(*series,
                      [&](const Sample& sample) { ticks.push_back(static_cast<double>(sample.ticks)); });
  return ticks;
}

}  // namespace

const SeriesRecord* find_series(const MeasurementRecord& measurement, const std::string& phase,
                                std::string_view role, std::int64_t pass) {
  const auto found = std::ranges::find_if(measurement.series, [&](const SeriesRecord& series) {
    return series.pass == pass && series.phase == phase && series.role == role;
  });
  return found == measurement.series.end() ? nullptr : &*found;
}

RunResult reduce_run(const Store& store, const MeasurementRecord& measurement, const std::string& phase,
                     std::span<const std::string> figures) {
  const double rate = measurement.worker.ticks_per_ns;
  RunResult run{.figures = std::vector(figures.size(), unknown),
                .step_ns = measurement.worker.step_ticks / rate,
                .floor_ns = measurement.worker.floor_ticks / rate,
                .conditions = measurement.conditions,
                .flags = measurement.flags};
  const SeriesRecord* const measured = find_series(measurement, phase, role::measured);
  if (measured == nullptr) return run;
  run.samples = measured->samples;

  std::vector<double> ticks;
  std::vector<double> ticks_per_op;
  std::vector<double> interfere_ticks;
  const SeriesRecord* const idle = find_series(measurement, phase, role::idle);
  for (std::vector<double>* values : {&ticks, &ticks_per_op, &interfere_ticks}) {
    values->reserve(static_cast<std::size_t>(run.samples));
  }
  store.visit_samples(*measured, [&](const Sample& sample) {
    ticks.push_back(static_cast<double>(sample.ticks));
    if (sample.operations > 0) ticks_per_op.push_back(ticks.back() / static_cast<double>(sample.operations));
    if (idle != nullptr) interfere_ticks.push_back(static_cast<double>(sample.interfere_ticks));
  });
  run.ns_per_op = median(std::move(ticks_per_op)) / rate;
  run.interfere_ns = median(std::move(interfere_ticks)) / rate;

  std::vector<double> baseline = ticks_of(store, find_series(measurement, phase, role::baseline));
  run.slowdown = median_ratio(ticks, baseline);
  run.idle_slowdown = median_ratio(ticks_of(store, idle), baseline);
  run.ns = median(std::move(ticks)) / rate;
  run.baseline_ns = median(std::move(baseline)) / rate;
  for (std::size_t i = 0; i < figures.size(); ++i)
    run.figures[i] = median(store.values(*measured, figures[i]));
  return run;
}

std::vector<double> each_run(std::span<const RunResult> runs, double RunResult::*field) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), field);
  return values;
}

}  // namespace rib
