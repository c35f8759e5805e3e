#include "report/export.hpp"

#include "report/point_columns.hpp"
#include "report/probe_report.hpp"
#include "report/profile_report.hpp"
#include "report/union_columns.hpp"

namespace rib {
namespace {

/// Where the cells of a sample go. Those of its point come first.
class SampleExport {
 public:
  SampleExport(const Store& store, std::span<const ExperimentRecord> experiments) : store_(store) {
    Sheet sheet(false);
    declare_points(sheet, experiments);
    columns = std::move(sheet).finish().columns;
    first_of_sample_ = columns.size();
    columns.insert(columns.end(), {{"run"},
                                   {"pass"},
                                   {"sample"},
                                   {"role"},
                                   {"ticks"},
                                   {"ns", Column::Unit::ns},
                                   {"operations"},
                                   {"interfere_ns", Column::Unit::ns}});
    figures_ = all_figures(experiments);
    for (const std::string_view name : run_columns) {
      if (std::ranges::count(figures_, name) == 0) columns.push_back({std::string(name)});
    }
    for (const std::string& name : figures_) columns.push_back({name});
    for (std::size_t c = 0; c < columns.size(); ++c) places_[columns[c].name] = c;
  }

  void write(TableWriter& writer, const ExperimentRecord& experiment, const PointRecord& point,
             const MeasurementRecord& run, const SeriesRecord& series) const {
    Row row = {experiment.name, experiment.machine.name, experiment.variant, series.phase};
    row.resize(columns.size());
    for (std::size_t c = 0; c < point.parameters.size(); ++c)
      row[places_.at(experiment.parameters[c].name)] = point.parameters[c];
    const std::array<Cell, run_columns.size()> of_run = {
        run.worker.started, run.flags, run.circumstances.core_ghz, run.circumstances.nops_per_ns};
    for (std::size_t i = 0; i < of_run.size(); ++i) {
      if (const std::size_t place = places_.at(std::string(run_columns[i]));
          place + figures_.size() < places_.size())
        row[place] = of_run[i];
    }
    std::map<std::size_t, std::vector<double>> values;
    for (const std::string& name : experiment.figures) values[places_.at(name)] = store_.values(series, name);
    const double rate = run.worker.ticks_per_ns;
    std::size_t index = 0;
    store_.visit_samples(series, [&](const Sample& sample) {
      std::ranges::copy(
          std::array<Cell, 8>{run.run, series.pass, static_cast<std::int64_t>(index + 1), series.arm,
                              sample.ticks, static_cast<double>(sample.ticks) / rate, sample.operations,
                              static_cast<double>(sample.interfere_ticks) / rate},
          row.begin() + static_cast<std::ptrdiff_t>(first_of_sample_));
      for (const auto& [place, figure] : values)
        row[place] = figure.empty() ? Cell() : number_cell(figure[index]);
      writer.add(row);
      ++index;
    });
  }

  std::vector<Column> columns;  ///< more may be added

 private:
  const Store& store_;
  std::size_t first_of_sample_ = 0;
  std::vector<std::string> figures_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace

void export_samples(std::ostream& out, const Store& store, Format format, const ProfileStore* profiles) {
  const std::vector<ExperimentRecord> experiments = store.experiments();
  SampleExport samples(store, experiments);
  std::vector<Column>& columns = samples.columns;
  const std::vector<ProfileRun> runs = profiles != nullptr ? profiles->runs() : std::vector<ProfileRun>();
  const Table probes = probe_export(store.probes());
  if (experiments.empty() && (!runs.empty() || !probes.rows.empty())) columns.clear();
  const UnionColumns of_profiles(columns,
                                 runs.empty() ? std::vector<Column>() : profile_export_columns(runs));
  const UnionColumns of_probes(columns, probes.columns);

  TableWriter writer(out, format, columns);
  for (const ExperimentRecord& experiment : experiments) {
    for (const PointRecord& point : store.points(experiment)) {
      for (const MeasurementRecord& measurement : store.measurements(point)) {
        for (const SeriesRecord& series : measurement.series)
          samples.write(writer, experiment, point, measurement, series);
      }
    }
  }
  if (!runs.empty())
    export_profiles(*profiles, runs, [&](Row row) { writer.add(of_profiles.spread(std::move(row))); });
  for (const Row& row : probes.rows) writer.add(of_probes.spread(row));
  writer.finish();
}

}  // namespace rib
