#include "queueing/models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "queueing/model_families.hpp"
#include "queueing/resource_model.hpp"
#include "report/point_columns.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

ResourceModel model_of(const Family& family, bool per_operation) {
  std::vector<ResourceModel::Point> points;
  std::vector<const PointSummary*> rows;
  rows.reserve(family.rows.size());
  for (const auto& [degree, row] : family.rows) rows.push_back(row);
  const std::vector<Column>& parameters = family.experiment->parameters;
  const bool is_paired =
      parameters[family.degree_column].part == Part::interferer &&
      std::ranges::count(parameters, Part::baseline, &Column::part) == 0 &&
      std::ranges::all_of(rows, [](const PointSummary* row) { return row->slowdown.known(); });
  const double baseline_ns = common_baseline_ns(rows);
  for (const auto& [degree, row] : family.rows) {
    const Estimate paired =
        row->slowdown.times(baseline_ns * (per_operation ? row->ns_per_op.value / row->ns.value : 1));
    points.push_back({degree, is_paired ? paired : per_operation ? row->ns_per_op : row->ns});
    if (points.back().ns.known()) continue;
    throw InputError(fmt::format("--per-op: {} did no operation at {}", one_line(family.name), degree));
  }
  return ResourceModel(points);
}

/// Unknown between two degrees unless both have one.
ResourceModel slowdowns_of(const Family& family, Curve::Axis axis) {
  std::vector<ResourceModel::Point> points;
  points.reserve(family.rows.size());
  for (const auto& [degree, row] : family.rows) points.push_back({degree, row->slowdown});
  return {points, axis};
}

void keep_selected(std::vector<Family>& families, const std::string& name) {
  std::vector<std::string> names(families.size());
  std::ranges::transform(families, names.begin(), &Family::name);
  std::erase_if(families, [&](const Family& family) { return name_key(family.name) != name_key(name); });
  if (!families.empty()) return;
  for (std::string& one : names) one = fmt::format("'{}'", one);
  throw InputError(
      one_line(fmt::format("--select: there is no model '{}'; there are {}", name, some_of(names))));
}

std::vector<Cell> shared_parameters(const Family& family) {
  std::vector<Cell> cells = family.rows.begin()->second->parameters;
  for (const auto& [degree, row] : family.rows) {
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (row->parameters[c] != cells[c]) cells[c] = {};
    }
  }
  return cells;
}

void describe_model(Sheet& sheet, const Family& family, const ResourceModel& model,
                    const ModelOptions& options) {
  const Column& degree_column = family.experiment->parameters[family.degree_column];
  const std::string per = options.per_operation ? "operation" : "call";
  const ResourceModel::HeldOut error = model.held_out();
  const ResourceModel slowdowns = slowdowns_of(family, model.axis());
  const std::vector<Cell> parameters = shared_parameters(family);
  std::vector<double> degrees = options.degrees;
  if (degrees.empty()) {
    for (const auto& [degree, row] : family.rows) degrees.push_back(degree);
  }
  for (const double degree : degrees) {
    const auto measured = family.rows.find(degree);
    const PointSummary* const row = measured != family.rows.end() ? measured->second : nullptr;
    if (sheet.is_for_people()) {
      sheet.begin_row();
    } else {
      begin_point(sheet, *family.experiment, family.rows.begin()->second->phase, parameters);
    }
    sheet.add(Field{"model"}, family.name);
    sheet.add(Field{"degree_of"}, degree_column.name);
    sheet.add({"degree", degree_column.name, degree_column.unit}, degree);
    sheet.add(Field{"per"}, per);
    sheet.add({"ns", "time per " + per, Column::Unit::ns}, model.at(degree));
    sheet.add({"slowdown", "slowdown", Column::Unit::ratio}, slowdowns.at(degree), "");
    sheet.add({"basis", "basis"}, std::string(row != nullptr         ? "measured"
                                              : model.covers(degree) ? "interpolated"
                                                                     : "extrapolated"));
    sheet.add(Field{"interpolation"},
              std::string(model.axis() == Curve::Axis::linear ? "linear" : "logarithmic"));
    sheet.add(Field{"held_out_error"}, number_cell(error.median));
    sheet.add(Field{"held_out_worst"}, number_cell(error.worst));
    sheet.add({"flags", "notes"},
              row != nullptr ? join(sheet.is_for_people() ? doubts_of(*row) : row->flags, " ") : "");
  }
}

}  // namespace

std::vector<Table> model_tables(const std::vector<ExperimentSummary>& summaries, const ModelOptions& options,
                                bool for_people) {
  std::vector<ExperimentRecord> experiments(summaries.size());
  std::ranges::transform(summaries, experiments.begin(), &ExperimentSummary::experiment);
  Sheet all(false);
  declare_points(all, experiments);
  std::vector<Table> tables;
  std::vector<Family> families = all_families(summaries, options.degree_column);
  if (options.selected) keep_selected(families, *options.selected);
  for (const Family& family : families) {
    const ResourceModel model = model_of(family, options.per_operation);
    Sheet own(true);
    describe_model(for_people ? own : all, family, model, options);
    if (!for_people) continue;
    std::vector<std::string> caption = {family.name};
    if (const auto error = model.held_out(); std::isfinite(error.median))
      caption.push_back(fmt::format("Held-out error: median {:.1f}%, worst {:.1f}%", 100 * error.median,
                                    100 * error.worst));
    tables.push_back(std::move(own).finish(caption));
  }
  if (!for_people) tables.push_back(std::move(all).finish());
  return tables;
}

}  // namespace rib
