#include "analysis/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rib {
namespace {

/// One store's runs of a point, as logarithms.
struct Side {
  explicit Side(std::span<const RunResult> runs) {
    for (const RunResult& run : runs) {
      times.push_back(std::log(run.ns));
      speeds.push_back(std::log(run.conditions.nops_per_ns));
      clocks.push_back(run.conditions.core_ghz);
    }
    resolution = median(each_run(runs, &RunResult::step_ns)) / 2 / std::exp(spread_of(times).mean);
  }

  /// The times as they would have been at one speed, if time falls with speed to this power.
  [[nodiscard]] Spread at_equal_speed(double sensitivity) const {
    std::vector<double> adjusted(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) adjusted[i] = times[i] + sensitivity * speeds[i];
    // Runs of one store share the neighbours of their minute, whose effect the speed shows only in part. Some
    // of the variance is taken to be common to them all, which more runs cannot average out.
    constexpr double common_share = 0.05;
    Spread spread = spread_of(adjusted);
    spread.independent = std::min(spread.independent, spread.count / (1 + common_share * (spread.count - 1)));
    return spread;
  }

  std::vector<double> times;
  std::vector<double> speeds;
  std::vector<double> clocks;
  double resolution = 0;
};

/// How much the time may depend on the core's speed: 0 for a workload that waits for memory or a disk, 1 for
/// one that only computes. The runs within each store narrow this down if their speed varied.
Estimate sensitivity_of(const Side& before, const Side& after) {
  double speed_squares = 0;
  double time_squares = 0;
  double products = 0;
  for (const Side* side : {&before, &after}) {
    const double mean_speed = spread_of(side->speeds).mean;
    const double mean_time = spread_of(side->times).mean;
    for (std::size_t i = 0; i < side->times.size(); ++i) {
      speed_squares += std::pow(side->speeds[i] - mean_speed, 2);
      time_squares += std::pow(side->times[i] - mean_time, 2);
      products -= (side->speeds[i] - mean_speed) * (side->times[i] - mean_time);
    }
  }
  // Speed is read between the samples, not in them, and an error in it flattens the fitted slope. The
  // regression of speed on time errs the other way, so the truth lies between the two.
  const double freedom = static_cast<double>(before.times.size() + after.times.size()) - 3;
  const double slope = products / speed_squares;
  const double reach = student_factor(freedom) *
                       std::sqrt(std::max(time_squares - slope * products, 0.0) / freedom / speed_squares);
  if (!std::isfinite(reach)) return {0.5, 0, 1};
  const double steepest =
      std::min(time_squares / std::abs(products), std::sqrt(time_squares / speed_squares) + reach);
  return {std::clamp(slope, 0.0, 1.0), std::clamp(slope - reach, 0.0, 1.0),
          std::clamp(std::fmax(slope + reach, steepest), 0.0, 1.0)};
}

/// Welch's interval for the difference of the means.
std::pair<double, double> difference_between(const Spread& before, const Spread& after, double resolution,
                                             double confidence) {
  const double variance = before.squared_error() + after.squared_error();
  const double freedom = variance * variance /
                         (std::pow(before.squared_error(), 2) / (before.count - 1) +
                          std::pow(after.squared_error(), 2) / (after.count - 1));
  const double reach =
      std::hypot(variance == 0 ? 0 : student_factor(freedom, confidence) * std::sqrt(variance), resolution);
  return {after.mean - before.mean - reach, after.mean - before.mean + reach};
}

bool is_later(const ExperimentSummary& a, const ExperimentSummary& b) {
  return std::tie(a.last_worker.started, a.experiment.id) > std::tie(b.last_worker.started, b.experiment.id);
}

/// Of an experiment's variants on one machine, only the one measured last is compared.
std::vector<const ExperimentSummary*> latest_variants(std::span<const ExperimentSummary> store,
                                                      std::string_view which,
                                                      std::vector<std::string>& notes) {
  std::vector<const ExperimentSummary*> latest;
  for (const ExperimentSummary& one : store) {
    const auto supersedes = [&](const ExperimentSummary& other) {
      return other.experiment.name == one.experiment.name &&
             other.experiment.machine.name == one.experiment.machine.name && is_later(other, one);
    };
    if (std::ranges::none_of(store, supersedes)) {
      latest.push_back(&one);
    } else {
      notes.push_back(fmt::format("{}: variant {} of the {} store is left out for a later one",
                                  one.experiment.name, one.experiment.variant, which));
    }
  }
  return latest;
}

/// The namesake from the same machine, or else the latest.
const ExperimentSummary* partner_of(const ExperimentRecord& experiment,
                                    std::span<const ExperimentSummary* const> candidates) {
  const ExperimentSummary* partner = nullptr;
  for (const ExperimentSummary* candidate : candidates) {
    if (candidate->experiment.name != experiment.name) continue;
    if (candidate->experiment.machine.name == experiment.machine.name) return candidate;
    if (partner == nullptr || is_later(*candidate, *partner)) partner = candidate;
  }
  return partner;
}

/// Two checkouts have the same input in different folders.
Cell without_folder(const Cell& cell, const ExperimentRecord& experiment) {
  const auto* const path = std::get_if<std::string>(&cell);
  if (path == nullptr || !experiment.inputs.contains(*path)) return cell;
  return path->substr(path->rfind('/') + 1);
}

std::vector<std::string> input_hashes(const PointSummary& row, const ExperimentRecord& experiment) {
  std::vector<std::string> hashes;
  for (const Cell& cell : row.parameters) {
    const auto* const path = std::get_if<std::string>(&cell);
    if (path != nullptr && experiment.inputs.contains(*path)) hashes.push_back(experiment.inputs.at(*path));
  }
  return hashes;
}

using PointKey = std::pair<std::string, std::map<std::string, Cell>>;

/// A parameter that only one side has, as after a release that added it, is no obstacle unless it varies.
PointKey key_of(const ExperimentSummary& own, const PointSummary& row, const ExperimentSummary& other) {
  PointKey key{row.phase, {}};
  for (std::size_t i = 0; i < row.parameters.size(); ++i) {
    const std::string& name = own.experiment.parameters[i].name;
    const std::string table = name.substr(0, name.find('.'));
    const auto has = [&](const std::string& column) {
      return std::ranges::count(other.experiment.parameters, column, &Column::name) > 0;
    };
    const auto varies = [&] {
      return std::ranges::any_of(
          own.rows, [&](const PointSummary& any) { return any.parameters[i] != row.parameters[i]; });
    };
    if (table == "baseline" || row.parameters[i] == Cell()) continue;
    if (has(name) || !has(table + ".workload") || varies())
      key.second[name] = without_folder(row.parameters[i], own.experiment);
  }
  return key;
}

void pair_points(const ExperimentSummary* before, const ExperimentSummary* after,
                 std::vector<ComparedPoint>& points) {
  std::multimap<PointKey, const PointSummary*> unpaired;
  if (before != nullptr) {
    for (const PointSummary& row : before->rows)
      unpaired.emplace(key_of(*before, row, after != nullptr ? *after : *before), &row);
  }
  if (after != nullptr) {
    for (const PointSummary& row : after->rows) {
      const PointKey key = key_of(*after, row, before != nullptr ? *before : *after);
      ComparedPoint& point = points.emplace_back(ComparedPoint{after, nullptr, &row});
      if (before == nullptr || !unpaired.contains(key)) continue;
      point.old_row = unpaired.extract(unpaired.lower_bound(key)).mapped();  // of equal keys, the first
      point.inputs_differ =
          input_hashes(*point.old_row, before->experiment) != input_hashes(row, after->experiment);
    }
  }
  for (const auto& [key, row] : unpaired) points.push_back({before, row, nullptr});
}

}  // namespace

Difference compare_runs(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                        double confidence) {
  const Side before(old_runs);
  const Side after(new_runs);
  const double change = spread_of(after.times).mean - spread_of(before.times).mean;
  if (!std::isfinite(change)) return {};
  Difference result{{std::exp(change)},
                    std::exp(spread_of(after.speeds).mean - spread_of(before.speeds).mean)};
  if (old_runs.size() < 2 || new_runs.size() < 2) return result;

  // The scatter is judged at the fitted sensitivity. An error in that matters only as far as the two stores'
  // speeds differ, so it shifts the ends by that much.
  const Estimate sensitivity = sensitivity_of(before, after);
  const auto [from, to] =
      difference_between(before.at_equal_speed(sensitivity.value), after.at_equal_speed(sensitivity.value),
                         std::hypot(before.resolution, after.resolution), confidence);
  if (!std::isfinite(from)) return result;
  const double speed_change = std::log(result.speed_ratio);
  const auto [down, up] = std::minmax({(sensitivity.low - sensitivity.value) * speed_change,
                                       (sensitivity.high - sensitivity.value) * speed_change});
  const double low = std::min(change, from + down);
  const double high = std::max(change, to + up);
  // The clock matters even to code that a busy sibling does not slow.
  const double clock_change = std::log(spread_of(after.clocks).mean / spread_of(before.clocks).mean);
  result.ratio.low = std::exp(low + std::fmin(clock_change, 0));
  result.ratio.high = std::exp(high + std::fmax(clock_change, 0));
  return result;
}

std::string_view verdict_of(const Estimate& ratio) {
  if (ratio.low >= 0.95 && ratio.high <= 1.05) return verdict::same;
  if (ratio.low > 1) return verdict::slower;
  return ratio.high < 1 ? verdict::faster : verdict::unclear;
}

Comparison compare(std::span<const ExperimentSummary> old_store,
                   std::span<const ExperimentSummary> new_store) {
  Comparison result;
  const auto olds = latest_variants(old_store, "old", result.notes);
  auto unpaired = olds;
  for (const ExperimentSummary* after : latest_variants(new_store, "new", result.notes)) {
    const ExperimentSummary* const before = partner_of(after->experiment, olds);
    if (before != nullptr && before->experiment.machine.name != after->experiment.machine.name) {
      result.notes.push_back(fmt::format("{}: these are different machines, {} and {}",
                                         after->experiment.name, before->experiment.machine.name,
                                         after->experiment.machine.name));
    }
    if (before != nullptr && before->experiment.realtime != after->experiment.realtime)
      result.notes.push_back(after->experiment.name + ": only one side ran at real-time priority");
    std::erase(unpaired, before);
    pair_points(before, after, result.points);
  }
  for (const ExperimentSummary* before : unpaired) pair_points(before, nullptr, result.points);

  const auto is_pair = [](const ComparedPoint& point) {
    return point.old_row != nullptr && point.new_row != nullptr && !point.old_row->runs.empty() &&
           !point.new_row->runs.empty() && !point.inputs_differ;
  };
  const auto pairs = static_cast<double>(std::ranges::count_if(result.points, is_pair));
  for (ComparedPoint& point : result.points) {
    if (is_pair(point))
      point.difference = compare_runs(point.old_row->runs, point.new_row->runs, 1 - 0.05 / pairs);
  }
  return result;
}

}  // namespace rib
