#include "stats/difference.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace rib {
namespace {

/// One store's runs of a point, as logarithms.
struct Side {
  Side(std::span<const RunResult> runs, double RunResult::*time) {
    for (const RunResult& run : runs) {
      times.push_back(std::log(run.*time));
      speeds.push_back(std::log(run.circumstances.nops_per_ns));
      clocks.push_back(run.circumstances.core_ghz);
    }
    resolution = median(each_run(runs, &RunResult::step_ns)) / 2 / std::exp(spread_of(times).mean);
  }

  std::vector<double> times;
  std::vector<double> speeds;
  std::vector<double> clocks;
  double resolution = 0;
};

/// How much the time may depend on the core's speed: 0 for a workload that waits for memory or a disk, 1 for
/// one that only computes, and up to 2 for one that a sibling thread hinders more than it does the NOPs. The
/// runs within each store narrow this down if their speed varied.
Estimate sensitivity_of(const Side& before, const Side& after) {
  constexpr double most = 2;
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
  if (!std::isfinite(reach)) return {0.5, 0, most};
  const double steepest =
      std::min(time_squares / std::abs(products), std::sqrt(time_squares / speed_squares) + reach);
  return {std::clamp(slope, 0.0, most), std::clamp(slope - reach, 0.0, most),
          std::clamp(std::fmax(slope + reach, steepest), 0.0, most)};
}

/// Both stores' times as they would have been at one speed.
struct Levelled {
  std::vector<double> times;  ///< the old runs, and then the new
  double change = 0;
  double speed_change = 0;  ///< between the runs that `change` compares
  double overlap = 1;       ///< the share of the runs' worth that is left for `change`
};

/// If time falls with speed to this power.
Levelled level_by_power(const Side& before, const Side& after, double sensitivity) {
  Levelled levelled{.speed_change = spread_of(after.speeds).mean - spread_of(before.speeds).mean};
  levelled.change =
      spread_of(after.times).mean - spread_of(before.times).mean + sensitivity * levelled.speed_change;
  for (const Side* side : {&before, &after}) {
    for (std::size_t i = 0; i < side->times.size(); ++i)
      levelled.times.push_back(side->times[i] + sensitivity * side->speeds[i]);
  }
  return levelled;
}

/// For each run, the runs of either store that are nearest to it in speed.
class Neighbours {
 public:
  explicit Neighbours(std::span<const double> speeds)
      : by_speed_(speeds.size()),
        reach_(static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(speeds.size())) / 2))) {
    std::iota(by_speed_.begin(), by_speed_.end(), 0);
    std::ranges::stable_sort(by_speed_, {}, [&](std::size_t run) { return speeds[run]; });
  }

  /// What each run's value has beyond the mean of its neighbours'.
  [[nodiscard]] std::vector<double> excess(std::span<const double> values) const {
    std::vector<double> sums(values.size() + 1);
    for (std::size_t i = 0; i < values.size(); ++i) sums[i + 1] = sums[i] + values[by_speed_[i]];
    std::vector<double> result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t begin = i - std::min(i, reach_);
      const std::size_t end = std::min(i + reach_ + 1, values.size());
      const double own = values[by_speed_[i]];
      result[by_speed_[i]] = own - (sums[end] - sums[begin] - own) / static_cast<double>(end - begin - 1);
    }
    return result;
  }

  /// By this factor `excess` raises the variance of values that have nothing to do with speed.
  [[nodiscard]] double inflation() const { return 1 + 0.5 / static_cast<double>(reach_); }

 private:
  std::vector<std::size_t> by_speed_;
  std::size_t reach_;
};

/// Time is seldom a power of speed: a sibling thread may double it as soon as it runs at all. So where the
/// stores' speeds mingle, each run is held against its neighbours, whatever the curve. This is Robinson's
/// estimator for a partly linear model. Empty if too few runs mingle.
std::optional<Levelled> level_by_neighbours(const Side& before, const Side& after,
                                            std::span<const double> times) {
  std::vector<double> speeds = before.speeds;
  speeds.insert(speeds.end(), after.speeds.begin(), after.speeds.end());
  std::vector<double> is_new(before.speeds.size(), 0);
  is_new.resize(speeds.size(), 1);
  const Neighbours neighbours(speeds);
  const std::vector<double> contrast = neighbours.excess(is_new);
  const auto along_contrast = [&](const std::vector<double>& values) {
    return std::inner_product(values.begin(), values.end(), contrast.begin(), 0.0);
  };
  const double weight = along_contrast(contrast);
  const auto runs = static_cast<double>(speeds.size());
  const double full_weight = static_cast<double>(before.speeds.size() * after.speeds.size()) / runs;
  const double overlap = std::min(weight / full_weight / neighbours.inflation(), 1.0);
  if (overlap < 0.25 || overlap * runs < 12) return std::nullopt;

  Levelled levelled{neighbours.excess(times), 0, along_contrast(neighbours.excess(speeds)) / weight, overlap};
  levelled.change = along_contrast(levelled.times) / weight;
  for (std::size_t i = 0; i < times.size(); ++i) levelled.times[i] -= levelled.change * contrast[i];
  return levelled;
}

/// Half of Welch's interval for the change.
double reach_of(const Levelled& levelled, std::size_t old_runs, double confidence) {
  // Runs of one store share the other tenants of their minute, whose effect the speed shows only in part.
  // Some of the variance is taken to be common to them all, which more runs cannot average out.
  const auto squared_error = [&](const Spread& spread) {
    constexpr double common_share = 0.05;
    return std::max(spread.squared_error(confidence),
                    std::pow(spread.deviation, 2) * (1 + common_share * (spread.count - 1)) / spread.count);
  };
  const Spread before = spread_of(std::span(levelled.times).first(old_runs));
  const Spread after = spread_of(std::span(levelled.times).subspan(old_runs));
  const double variance = squared_error(before) + squared_error(after);
  if (variance == 0) return 0;
  const double freedom = variance * variance /
                         (std::pow(squared_error(before), 2) / (before.count - 1) +
                          std::pow(squared_error(after), 2) / (after.count - 1));
  return student_factor(freedom, confidence) * std::sqrt(variance / levelled.overlap);
}

}  // namespace

Difference compare_runs(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                        double confidence, double RunResult::*time) {
  const Side before(old_runs, time);
  const Side after(new_runs, time);
  const double change = spread_of(after.times).mean - spread_of(before.times).mean;
  if (!std::isfinite(change)) return {};
  Difference result{{std::exp(change)},
                    std::exp(spread_of(after.speeds).mean - spread_of(before.speeds).mean)};
  if (old_runs.size() < 2 || new_runs.size() < 2) return result;

  const Estimate sensitivity = sensitivity_of(before, after);
  const Levelled by_power = level_by_power(before, after, sensitivity.value);
  if (!std::isfinite(by_power.change)) return result;
  const Levelled levelled = level_by_neighbours(before, after, by_power.times).value_or(by_power);
  const double reach =
      std::hypot(reach_of(levelled, old_runs.size(), confidence), before.resolution, after.resolution);
  if (!std::isfinite(reach)) return result;
  // An error in the sensitivity matters only as far as the compared runs' speeds differ.
  const auto [down, up] = std::minmax({(sensitivity.low - sensitivity.value) * levelled.speed_change,
                                       (sensitivity.high - sensitivity.value) * levelled.speed_change});
  const double low = std::min(change, levelled.change - reach + down);
  const double high = std::max(change, levelled.change + reach + up);
  // The clock matters even to code that a busy sibling does not slow.
  const double clock_change = std::log(spread_of(after.clocks).mean / spread_of(before.clocks).mean);
  result.ratio.low = std::exp(low + std::fmin(clock_change, 0));
  result.ratio.high = std::exp(high + std::fmax(clock_change, 0));
  return result;
}

Estimate compare_slowdowns(std::span<const RunResult> old_runs, std::span<const RunResult> new_runs,
                           double confidence) {
  Levelled both{Side(old_runs, &RunResult::slowdown).times};
  const std::vector<double> after = Side(new_runs, &RunResult::slowdown).times;
  const double change = spread_of(after).mean - spread_of(both.times).mean;
  if (!std::isfinite(change)) return {};
  if (old_runs.size() < 2 || new_runs.size() < 2) return {std::exp(change)};
  both.times.insert(both.times.end(), after.begin(), after.end());
  double reach = reach_of(both, old_runs.size(), confidence);
  for (const auto runs : {old_runs, new_runs})
    reach = std::hypot(reach, Side(runs, &RunResult::ns).resolution,
                       Side(runs, &RunResult::baseline_ns).resolution);
  return {std::exp(change), std::exp(change - reach), std::exp(change + reach)};
}

}  // namespace rib
