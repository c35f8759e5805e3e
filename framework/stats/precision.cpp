#include "stats/precision.hpp"

#include <algorithm>

namespace rib {

std::uint64_t runs_for_precision(std::span<const PointSummary> rows, double precision) {
  // Always half as many again, so that a pilot which was calm by luck cannot be the whole result.
  double needed = 1.5 * pilot_runs;
  for (const PointSummary& row : rows) {
    const auto pilot = std::span(row.runs).first(std::min<std::size_t>(row.runs.size(), pilot_runs));
    const bool has_slowdown = !pilot.empty() && std::isfinite(pilot.front().slowdown);
    const Spread logs = log_spread_of(each_run(pilot, has_slowdown ? &RunResult::slowdown : &RunResult::ns));
    needed = std::fmax(needed,
                       std::pow(student_factor(logs.count - 1) * logs.deviation / std::log1p(precision), 2));
  }
  return static_cast<std::uint64_t>(std::min<double>(std::ceil(needed), most_precision_runs));
}

double standard_error_of_slowdown(const PointSummary& row) {
  return row.slowdown.value *
         std::sqrt(log_spread_of(each_run(row.runs, &RunResult::slowdown)).squared_error());
}

double bound_of_held_out(std::vector<double> errors) {
  // Less than an interval's 95%, since the observations' own noise makes their errors larger than a
  // prediction's.
  constexpr double covered_share = 0.9;
  return quantile(std::move(errors), covered_share);
}

}  // namespace rib
