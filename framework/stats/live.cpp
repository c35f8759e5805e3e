#include "stats/live.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace rib {
namespace {

/// Sorted. A reading stands for any time within half a step of it, so equal ones are spread over that.
std::vector<double> smoothed(std::vector<double> calls_ns, double step_ns) {
  double phase = 0;
  for (double& ns : calls_ns) ns += step_ns * ((phase = std::fmod(phase + std::numbers::phi, 1.0)) - 0.5);
  std::ranges::sort(calls_ns);
  return calls_ns;
}

/// The two middle ratios of live to warm. The replays are in the order of their warm times, and so are their
/// live calls.
std::pair<double, double> middle_ratios(std::span<const Replay* const> replays) {
  std::vector<double> ratios;
  ratios.reserve(replays.size());
  for (const Replay* const one : replays) {
    const std::size_t rank = (2 * ratios.size() + 1) * one->live_ns.size() / (2 * replays.size());
    ratios.push_back(one->live_ns[rank] / one->warm_ns);
  }
  std::ranges::sort(ratios);
  return {ratios[(ratios.size() - 1) / 2], ratios[ratios.size() / 2]};
}

}  // namespace

double middle_mean(std::vector<double> values) {
  std::ranges::sort(values);
  return spread_of(std::span(values).subspan(values.size() / 4, values.size() - values.size() / 4 * 2)).mean;
}

Estimate live_slowdown(std::vector<Replay> replays, double step_ns, double confidence) {
  constexpr int resamples = 2000;
  if (replays.empty()) return {};
  std::ranges::sort(replays, {}, &Replay::warm_ns);
  std::vector<const Replay*> chosen;
  chosen.reserve(replays.size());
  for (Replay& one : replays) {
    one.live_ns = smoothed(std::move(one.live_ns), step_ns);
    chosen.push_back(&one);
  }
  const auto [lower, upper] = middle_ratios(chosen);
  const double value = std::sqrt(lower * upper);
  if (replays.size() < 4) return {value};

  std::mt19937 random(1);
  std::vector<double> lows(resamples);
  std::vector<double> highs(resamples);
  for (std::size_t i = 0; i < resamples; ++i) {
    for (const Replay*& one : chosen) one = &replays[random() % replays.size()];
    std::ranges::sort(chosen);
    std::tie(lows[i], highs[i]) = middle_ratios(chosen);
  }
  const double tail = (1 - confidence) / 2;
  return {value, std::min(lower, quantile(lows, tail)), std::max(upper, quantile(highs, 1 - tail))};
}

LiveTimes live_times(std::span<const double> calls_ns, double step_ns) {
  constexpr std::size_t stretches = 8;
  if (calls_ns.empty()) return {};
  const auto estimate = [&](std::size_t fewest, const std::function<double(std::vector<double>)>& statistic) {
    const double value = statistic({calls_ns.begin(), calls_ns.end()});
    std::vector<double> parts;
    for (std::size_t i = 0; i < stretches && calls_ns.size() >= stretches * fewest; ++i) {
      const auto part = calls_ns.subspan(i * (calls_ns.size() / stretches), calls_ns.size() / stretches);
      parts.push_back(statistic({part.begin(), part.end()}));
    }
    const Estimate of_parts = geometric_estimate(parts, step_ns / 2 / value);
    return of_parts.has_interval()
               ? Estimate{value, std::min(value, of_parts.low), std::max(value, of_parts.high)}
               : Estimate{value};
  };
  const auto at = [](double share) {
    return [share](std::vector<double> values) { return quantile(std::move(values), share); };
  };
  std::vector<double> all(calls_ns.begin(), calls_ns.end());
  LiveTimes times{estimate(1, at(0.5)),
                  estimate(1, [](const std::vector<double>& values) { return spread_of(values).mean; }),
                  estimate(100, at(0.99))};
  times.spread_ns = {times.median_ns.value, at(0.1)(all), at(0.9)(all)};
  for (double& ns : all) ns = std::min(ns, times.p99_ns.value);
  times.usual_mean_ns = spread_of(all).mean;
  return times;
}

Estimate product_of(const Estimate& one, const Estimate& other) {
  const double value = one.value * other.value;
  return {value,
          value / std::exp(std::hypot(std::log(one.value / one.low), std::log(other.value / other.low))),
          value * std::exp(std::hypot(std::log(one.high / one.value), std::log(other.high / other.value)))};
}

}  // namespace rib
