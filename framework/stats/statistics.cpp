#include "stats/statistics.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

#include "base/structure.hpp"

namespace rib {
namespace {

/// How many runs to leave out at each end, since now and then a process is slow for all its life. It is at
/// most a fifth, and no more than a sign test could spare: if runs fall into two groups, a small one is no
/// outlier.
std::size_t runs_to_trim(std::size_t runs, double error) {
  const boost::math::binomial coin(static_cast<double>(runs));
  std::size_t cut = runs / 5;
  while (cut > 0 && 2 * cdf(coin, static_cast<double>(cut)) > error) --cut;
  return cut;
}

/// Tukey and McLaughlin's trimmed mean, whose error comes from the values with their ends pulled in.
Spread trimmed_spread(std::vector<double> values, std::size_t cut) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  const std::span kept = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const Spread pulled_in = spread_of(values);
  const auto count = static_cast<double>(kept.size());
  return {count, spread_of(kept).mean, pulled_in.deviation * std::sqrt((pulled_in.count - 1) / (count - 1)),
          pulled_in.correlation};
}

/// What a build does is the same in all its runs, so the error comes from the spread between the builds. Each
/// offset weighs the same, so what the offsets do cancels, and may be left out of that spread. Both intervals
/// are valid, so they get half of the error each, and the narrower one counts. Returns the mean and its
/// reach.
std::pair<double, double> placed_mean(std::span<const double> logs, double confidence, bool trims) {
  using placing::offsets;
  const std::size_t runs = logs.size() / offsets * offsets;
  if (runs == 0) return {spread_of(logs).mean, unknown};
  std::vector<double> builds;
  for (std::size_t build = 0; build < std::min(runs, placing::builds); ++build) {
    std::vector<double> own;
    for (std::size_t run = build; run < runs; run += placing::builds) own.push_back(logs[run]);
    builds.push_back(trimmed_spread(own, trims ? own.size() / 5 : 0).mean);
  }
  const Spread all = spread_of(builds);
  if (builds.size() == offsets) return {all.mean, all.reach(confidence)};
  std::array<double, offsets> means{};
  for (std::size_t i = 0; i < builds.size(); ++i) means.at(i % offsets) += builds[i] * offsets / all.count;
  for (std::size_t i = 0; i < builds.size(); ++i) builds[i] -= means.at(i % offsets);
  const double stricter = (1 + confidence) / 2;
  const double freedom = all.count - offsets;
  const double within_offsets =
      student_factor(freedom, stricter) *
      std::sqrt(spread_of(builds).squared_error(stricter) * (all.count - 1) / freedom);
  return {all.mean, std::min(all.reach(stricter), within_offsets)};
}

}  // namespace

double median_ratio(std::span<const double> numerators, std::span<const double> denominators) {
  // A zero denominator counts as the largest ratio: leaving such pairs out would pull the median down.
  std::vector<double> ratios(std::min(numerators.size(), denominators.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] =
        denominators[i] > 0 ? numerators[i] / denominators[i] : std::numeric_limits<double>::infinity();
  }
  const double ratio = median(std::move(ratios));
  return std::isfinite(ratio) ? ratio : unknown;
}

void Tail::add(double value) {
  if (largest_.size() < count_ - static_cast<std::size_t>(place())) {
    largest_.push(value);
  } else if (value > largest_.top()) {
    largest_.pop();
    largest_.push(value);
  }
}

double Tail::p99() const {
  if (largest_.empty()) return unknown;
  auto above = largest_;
  above.pop();
  return above.empty() ? largest_.top()
                       : std::lerp(largest_.top(), above.top(), place() - std::floor(place()));
}

Spread spread_of(std::span<const double> values) {
  Spread spread{static_cast<double>(values.size())};
  if (values.empty()) return spread;
  spread.mean = std::accumulate(values.begin(), values.end(), 0.0) / spread.count;
  double squares = 0;
  for (const double value : values) squares += (value - spread.mean) * (value - spread.mean);
  if (values.size() > 1) spread.deviation = std::sqrt(squares / (spread.count - 1));
  constexpr std::size_t fewest_for_drift = 5;
  double step_squares = 0;
  for (std::size_t i = 1; i < values.size(); ++i) step_squares += std::pow(values[i] - values[i - 1], 2);
  if (values.size() >= fewest_for_drift)
    spread.correlation = 1 - step_squares / (2 * squares);  // von Neumann's ratio
  return spread;
}

// Runs that follow one another share the machine's state of the moment, and are worth as many as their
// correlation leaves. Few runs cannot show that there is none, and a strict interval suffers most from one
// that is overlooked. So an interval of 95% allows for a correlation that the runs prove, one of 99% for any
// that they show, and a stricter one also for what they might hide, up to 0.6.
double Spread::worth(double confidence) const {
  constexpr double most_hidden = 0.6;
  constexpr double errors_for_a_step = 3.2;
  const auto normal = [](double level) {
    return boost::math::quantile(boost::math::normal(), (1 + level) / 2);
  };
  const double feared =
      correlation + errors_for_a_step * (normal(confidence) - normal(0.99)) / std::sqrt(count);
  if (!(feared > 0)) return count;
  const double unbiased = correlation * (1 + 4 / count);  // a short series understates its own correlation
  const double allowed = std::max(unbiased, std::min(feared, most_hidden));
  return std::max(count * (1 - allowed) / (1 + allowed), std::min(count / 4, 4.0));
}

double Spread::reach(double confidence) const {
  constexpr double fewest = 4;
  return student_factor(std::max(worth(), std::min(count, fewest)) - 1, confidence) *
         std::sqrt(squared_error(confidence));
}

Spread log_spread_of(std::span<const double> values) {
  std::vector<double> logs(values.size());
  std::ranges::transform(values, logs.begin(),
                         [](double value) { return value > 0 ? std::log(value) : unknown; });
  return spread_of(logs);
}

double student_factor(double degrees_of_freedom, double confidence) {
  if (!(degrees_of_freedom > 0)) return unknown;
  return boost::math::quantile(boost::math::students_t(degrees_of_freedom), (1 + confidence) / 2);
}

std::vector<std::pair<std::string_view, double>> aggregates_of(const std::vector<double>& values) {
  const Spread spread = spread_of(values);
  return {{"mean", spread.mean},
          {"median", median(values)},
          {"stddev", spread.deviation},
          {"cv", spread.deviation / spread.mean}};
}

Estimate arithmetic_estimate(std::span<const double> runs, double confidence) {
  const Spread spread = spread_of(runs);
  const double reach = spread.reach(confidence);
  return {spread.mean, spread.mean - reach, spread.mean + reach};
}

Estimate geometric_estimate(std::span<const double> runs, double resolution, double confidence,
                            RunKind kind) {
  // A run shorter than one step of the timer reads 0, which has no logarithm and bounds nothing.
  if (std::ranges::count(runs, 0.0) > 0) return {.value = spread_of(runs).mean};
  if (runs.empty() || !std::ranges::all_of(runs, [](double value) { return value > 0; })) return {};
  std::vector<double> logs(runs.size());
  std::ranges::transform(runs, logs.begin(), [](double value) { return std::log(value); });
  const Spread spread =
      trimmed_spread(logs, kind.has_outliers ? runs_to_trim(logs.size(), 1 - confidence) : 0);
  const auto [mean, scatter] = kind.is_placed ? placed_mean(logs, confidence, kind.has_outliers)
                                              : std::pair(spread.mean, spread.reach(confidence));
  const double reach = std::hypot(scatter, std::log1p(resolution));
  return {std::exp(mean), std::exp(mean - reach), std::exp(mean + reach)};
}

}  // namespace rib
