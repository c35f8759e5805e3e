#include "stats/summary.hpp"

#include <algorithm>

#include "stats/counts.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

/// A median can be off by half a step of the timer.
double resolution_of(const PointSummary& row, double RunResult::*time) {
  return median(each_run(row.runs, &RunResult::step_ns)) / 2 / spread_of(each_run(row.runs, time)).mean;
}

double ratio_resolution(const PointSummary& row) {
  return std::hypot(resolution_of(row, &RunResult::ns), resolution_of(row, &RunResult::baseline_ns));
}

/// The latest attempt decides: a point that failed and was then resumed is in order.
void set_status(PointSummary& row, const PointRecord& point, std::span<const MeasurementRecord> measurements,
                Origin origin) {
  if (measurements.empty()) {
    row.status = status::skipped;
    row.is_unmeasured = point.skip_reason.empty();
    row.reason = row.is_unmeasured ? std::string(origin == Origin::user ? not_measured_yet : not_measured)
                                   : point.skip_reason;
    return;
  }
  row.status = measurements.back().status;
  row.reason = measurements.back().reason;
  row.has_error = row.status == status::skipped && measurements.back().flags == error_flag;
  if (row.status == status::ok && row.runs.size() < measurements.size())
    row.flags.emplace_back(flag::failed_before);
}

}  // namespace

bool ExperimentSummary::has_operations() const {
  return std::ranges::any_of(
      rows, [](const PointSummary& row) { return row.ns_per_op.value < 0.999 * row.ns.value; });
}

Estimate slowdown_of(const PointSummary& row, double confidence) {
  return geometric_estimate(each_run(row.runs, &RunResult::slowdown), ratio_resolution(row), confidence);
}

double common_baseline_ns(std::span<const PointSummary* const> rows) {
  std::vector<double> baselines_ns(rows.size());
  std::ranges::transform(rows, baselines_ns.begin(),
                         [](const PointSummary* row) { return row->baseline_ns.value; });
  return median(std::move(baselines_ns));
}

void combine_runs(PointSummary& row, std::size_t figures) {
  const auto estimate = [&](double RunResult::*field, double resolution) {
    return geometric_estimate(each_run(row.runs, field), resolution);
  };
  for (const RunResult& run : row.runs) row.samples += run.samples;
  row.ns = estimate(&RunResult::ns, resolution_of(row, &RunResult::ns));
  row.mean_ns = arithmetic_estimate(each_run(row.runs, &RunResult::mean_ns));
  if (row.mean_ns.low < 0) row.mean_ns.low = 0;
  row.ns_per_op = estimate(&RunResult::ns_per_op, resolution_of(row, &RunResult::ns));
  row.baseline_ns = estimate(&RunResult::baseline_ns, resolution_of(row, &RunResult::baseline_ns));
  row.interfere_ns = estimate(&RunResult::interfere_ns, resolution_of(row, &RunResult::interfere_ns));
  row.slowdown = slowdown_of(row, 0.95);
  row.idle_slowdown = estimate(&RunResult::idle_slowdown, ratio_resolution(row));
  for (std::size_t i = 0; i < figures; ++i) {
    std::vector<double> values;
    for (const RunResult& run : row.runs) {
      if (std::isfinite(run.figures[i])) values.push_back(run.figures[i]);
    }
    row.figures.push_back(arithmetic_estimate(values));
  }
  row.flags = flags_of(row);
}

ExperimentSummary summarise(const Store& store, const ExperimentRecord& experiment, std::int64_t after) {
  ExperimentSummary summary{experiment};
  std::ranges::copy(count_figures(experiment), std::back_inserter(summary.experiment.figures));
  for (const PointRecord& point : store.points(experiment)) {
    const std::vector<MeasurementRecord> measurements = store.measurements(point, after);
    for (const std::string& phase : point.phases) {
      PointSummary& row = summary.rows.emplace_back(PointSummary{
          .parameters = point.parameters, .phase = phase, .point = point.id, .written = point.written});
      std::int64_t samples = 0;
      for (const MeasurementRecord& measurement : measurements) {
        if (const SeriesRecord* series = find_series(measurement, phase, arm::measured))
          samples += series->samples;
      }
      Tail tail(static_cast<std::size_t>(samples));
      for (const MeasurementRecord& measurement : measurements) {
        if (measurement.status != status::ok) continue;
        row.runs.push_back(RunSamples(store, measurement, phase).reduce(experiment, tail));
        reduce_counts(store, measurement, phase, experiment, row.runs.back());
        if (measurement.worker.started >= summary.last_worker.started)
          summary.last_worker = measurement.worker;
      }
      row.p99_ns = tail.p99();
      combine_runs(row, summary.experiment.figures.size());
      if (bracket_weighs_on_counts(row, summary.experiment)) row.flags.emplace_back(flag::counter_overhead);
      if (counters_change_time(row)) row.flags.emplace_back(flag::counters_disturb);
      set_status(row, point, measurements, experiment.origin);
    }
  }
  flag_cold_baselines(summary);
  return summary;
}

std::vector<ExperimentSummary> summarise(const Store& store, Calibration calibration) {
  std::vector<ExperimentSummary> summaries;
  for (const ExperimentRecord& experiment : store.experiments()) {
    if (calibration == Calibration::included || experiment.origin != Origin::calibration)
      summaries.push_back(summarise(store, experiment));
  }
  return summaries;
}

}  // namespace rib
