#include "stats/contrast.hpp"

#include <algorithm>
#include <vector>

#include "stats/statistics.hpp"

namespace rib {
namespace {

/// A step is not always a whole number of ticks, so neighbouring values may lie a little further apart.
constexpr double step_allowance = 1.5;

double ratio_of_turns(std::span<const double> numerators, std::span<const double> denominators,
                      std::size_t block, double step_ticks) {
  std::vector<double> logs;
  std::vector<double> log_steps;
  for (std::size_t at = 0; at + block <= std::min(numerators.size(), denominators.size()); at += block) {
    const double above = fine_median(numerators.subspan(at, block), step_ticks);
    const double below = fine_median(denominators.subspan(at, block), step_ticks);
    logs.push_back(std::log(above / below));
    log_steps.push_back(step_ticks / static_cast<double>(block) / std::min(above, below));
  }
  return std::exp(fine_median(logs, median(std::move(log_steps))));
}

double ratio_of_tails(std::span<const double> numerators, std::span<const double> denominators) {
  constexpr std::size_t fewest_samples = 100;
  if (std::min(numerators.size(), denominators.size()) < fewest_samples) return unknown;
  return quantile({numerators.begin(), numerators.end()}, 0.99) /
         quantile({denominators.begin(), denominators.end()}, 0.99);
}

}  // namespace

double fine_median(std::span<const double> values, double step) {
  const std::vector<double> all(values.begin(), values.end());
  if (all.size() <= 2) return spread_of(all).mean;
  const double least = quantile(all, 0.25) - step_allowance * step;
  const double most = quantile(all, 0.75) + step_allowance * step;
  double sum = 0;
  double count = 0;
  for (const double value : all) {
    if (value >= least && value <= most) {
      sum += value;
      ++count;
    }
  }
  return count > 0 ? sum / count : unknown;
}

double contrast_of(const Contrast& contrast, std::span<const double> numerators,
                   std::span<const double> denominators, double step_ticks) {
  using Kind = Contrast::Kind;
  if (contrast.kind == Kind::time) return fine_median(numerators, step_ticks);
  if (contrast.kind == Kind::paired_median) return median_ratio(numerators, denominators);
  const double ratio = contrast.kind == Kind::mean ? spread_of(numerators).mean / spread_of(denominators).mean
                       : contrast.kind == Kind::tail
                           ? ratio_of_tails(numerators, denominators)
                           : ratio_of_turns(numerators, denominators, contrast.block, step_ticks);
  return std::isfinite(ratio) && ratio > 0 ? ratio : unknown;
}

}  // namespace rib
