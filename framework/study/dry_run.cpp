#include <fmt/format.h>

#include <iostream>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/point_columns.hpp"
#include "report/summary_table.hpp"
#include "run/describe.hpp"
#include "run/estimate.hpp"
#include "study/driver.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;

constexpr std::size_t most_rows_for_people = 40;

/// For each point of one plan.
struct Forecast {
  std::vector<std::uint64_t> runs;
  std::vector<double> run_ns;

  [[nodiscard]] double ns(std::size_t point) const {
    return static_cast<double>(runs[point]) * run_ns[point];
  }
};

struct Totals {
  std::size_t points = 0;
  std::size_t skipped = 0;
  std::uint64_t samples = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;
  double ns = 0;

  void add(const Plan& plan, const Forecast& forecast) {
    for (std::size_t i = 0; i < plan.points.size(); ++i) {
      const PlannedPoint& point = plan.points[i];
      if (!point.skip_reason.empty()) ++skipped;
      if (forecast.runs[i] == 0) continue;
      ++points;
      samples += point.samples * forecast.runs[i];
      memory_bytes = std::max(memory_bytes, point.memory_bytes);
      disk_bytes = std::max(disk_bytes, point.disk_bytes);
      ns += forecast.ns(i);
    }
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "{}{}, {}; memory {}{}; estimated time {}", counted(points, "point"),
        skipped > 0 ? fmt::format(" and {} skipped", skipped) : "", counted(samples, "sample"),
        format_bytes(static_cast<double>(memory_bytes)),
        disk_bytes > 0 ? ", scratch space " + format_bytes(static_cast<double>(disk_bytes)) : "",
        format_ns(ns));
  }
};

/// Evenly spread, with a few more where needed, so that no parameter looks constant unless it is.
std::set<std::size_t> positions_to_show(const Plan& plan, const ExperimentRecord& record) {
  const std::size_t points = plan.points.size();
  const std::size_t spread = std::min(points, most_rows_for_people);
  const Row first = describe_point(plan, record, 0).parameters;
  std::set<std::size_t> positions;
  std::set<std::size_t> varying;
  const auto shows_more = [&](std::size_t position) {
    const Row row = describe_point(plan, record, position).parameters;
    const std::size_t before = varying.size();
    for (std::size_t c = 0; c < row.size(); ++c) {
      if (row[c] != first[c]) varying.insert(c);
    }
    return varying.size() > before;
  };
  for (std::size_t i = 0; i < spread; ++i)
    shows_more(*positions.insert(spread > 1 ? i * (points - 1) / (spread - 1) : 0).first);
  for (std::size_t position = 0; position < points; ++position) {
    if (shows_more(position)) positions.insert(position);
  }
  return positions;
}

void describe_forecast(Sheet& sheet, const Plan& plan, const ExperimentRecord& record,
                       const Forecast& forecast, std::size_t position, std::uint64_t usual_runs) {
  const PlannedPoint& planned = plan.points[position];
  const PointRecord point = describe_point(plan, record, position);
  const bool is_skipped = !planned.skip_reason.empty();
  const auto amount = [&](bool is_plain, auto value) {
    return sheet.is_for_people() && (is_skipped || is_plain) ? Cell() : Cell(value);
  };
  const std::uint64_t runs = forecast.runs[position];
  begin_point(sheet, record, sheet.is_for_people() ? "main" : join(point.phases, " "), point.parameters);
  sheet.add(Field{"status"}, std::string(is_skipped ? status::skipped : status::ok));
  sheet.add(Field{"reason"}, text_cell(planned.skip_reason));
  sheet.add({"runs", "only runs"}, amount(runs == usual_runs, static_cast<std::int64_t>(runs)));
  sheet.add({"memory_bytes", "memory", Unit::bytes},
            amount(false, static_cast<std::int64_t>(planned.memory_bytes)));
  sheet.add(Field{"disk_bytes"}, static_cast<std::int64_t>(planned.disk_bytes));
  sheet.add({"estimated_ns", "time", Unit::ns}, amount(false, std::round(forecast.ns(position))));
  sheet.add({"", "skipped because"}, planned.skip_reason);
}

void print_for_people(const Plan& plan, const ExperimentRecord& record, const Forecast& forecast,
                      Format format) {
  const std::uint64_t runs = std::ranges::max(forecast.runs);
  Sheet sheet(true);
  for (const std::size_t position : positions_to_show(plan, record))
    describe_forecast(sheet, plan, record, forecast, position, runs);
  Table table = std::move(sheet).finish({fmt::format("{}: {} of {}", record.name, counted(runs, "run"),
                                                     counted(plan.experiment.repeats, "repeat"))},
                                        record.parameters.size());
  if (table.rows.size() < plan.points.size())
    table.caption.push_back(
        fmt::format("These are {} of the points; --format csv lists all.", table.rows.size()));
  write_table(std::cout, table, format);
  Totals totals;
  totals.add(plan, forecast);
  std::cout << '\n' << totals.text() << "\n\n";
}

}  // namespace

void print_dry_run(const Agenda& agenda, const Runs& wanted, const BatchOptions& options, Format format) {
  const auto runs = runs_to_take(agenda, wanted, options);
  const auto estimates = estimate_ns(agenda.plans, options.cpu, agenda.records.front().machine);
  const ExperimentRecord of_all{.parameters = all_parameters(agenda.records)};
  std::optional<TableWriter> writer;
  Totals totals;
  for (std::size_t e = 0; e < agenda.plans.size(); ++e) {
    const Plan& plan = agenda.plans[e];
    const ExperimentRecord& record = agenda.records[e];
    const Forecast forecast{runs[e], estimates[e]};
    totals.add(plan, forecast);
    if (is_for_people(format)) print_for_people(plan, record, forecast, format);
    // In pieces, so that a million points need no memory.
    constexpr std::size_t piece_points = 4096;
    for (std::size_t first = 0; !is_for_people(format) && first < plan.points.size(); first += piece_points) {
      Sheet sheet(false);
      declare_points(sheet, {&of_all, 1});
      for (std::size_t i = first; i < std::min(first + piece_points, plan.points.size()); ++i)
        describe_forecast(sheet, plan, record, forecast, i, 0);
      const Table piece = std::move(sheet).finish();
      if (!writer) writer.emplace(std::cout, format, piece.columns);
      for (const Row& row : piece.rows) writer->add(row);
    }
  }
  if (writer) writer->finish();
  if (writer || agenda.plans.size() > 1)
    (writer ? std::cerr : std::cout) << "In all: " << totals.text() << '\n';
}

}  // namespace rib
