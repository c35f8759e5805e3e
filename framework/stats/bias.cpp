#include "stats/bias.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace rib {
namespace {

/// Errors grow with the slowdown, about as the root of its logarithm.
double scale_of(const Inference& one) { return std::sqrt(std::abs(std::log(one.slowdown.value)) + 0.02); }
double error_of(const Inference& one) { return std::log(one.measured / one.slowdown.value) / scale_of(one); }

/// The error as a sum of three terms: one that all pairs have, one for each victim and one for each
/// neighbour.
class Bias {
 public:
  Bias(const std::vector<Inference>& pairs, std::size_t workloads)
      : terms_(1 + 2 * workloads), counts_(terms_.size()) {
    // A term is fitted as if so many more pairs had shown no error, so that few pairs move it little.
    constexpr double common_doubt = 0.5;
    constexpr double own_doubt = 2;
    constexpr int sweeps = 30;
    if (pairs.empty()) return;
    std::vector<double> left(pairs.size());
    std::ranges::transform(pairs, left.begin(), error_of);
    // A pair that inference gets wholly wrong says little of the others.
    const double lower = quantile(left, 0.25);
    const double upper = quantile(left, 0.75);
    for (double& error : left)
      error = std::clamp(error, lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower));
    for (const Inference& pair : pairs) {
      for (const std::size_t term : terms_of(pair)) ++counts_[term];
    }
    for (std::size_t step = 0; step < 3 * sweeps; ++step) {
      const std::size_t kind = step % 3;
      const double doubt = kind == 0 ? common_doubt : own_doubt;
      std::vector<double> sums(terms_.size());
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        const std::size_t term = terms_of(pairs[i])[kind];
        sums[term] += left[i] += terms_[term];
      }
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        const std::size_t term = terms_of(pairs[i])[kind];
        left[i] -= terms_[term] = sums[term] / (counts_[term] + doubt);
      }
    }
  }

  [[nodiscard]] double of(const Inference& pair) const {
    double sum = 0;
    for (const std::size_t term : terms_of(pair)) sum += terms_[term];
    return sum;
  }
  [[nodiscard]] bool knows_both(const Inference& pair) const {
    return std::ranges::all_of(terms_of(pair), [&](std::size_t term) { return counts_[term] > 0; });
  }

 private:
  static std::array<std::size_t, 3> terms_of(const Inference& pair) {
    return {0, 1 + 2 * pair.victim, 2 + 2 * pair.neighbour};
  }

  std::vector<double> terms_;
  std::vector<double> counts_;
};

}  // namespace

void remove_bias(std::span<Inference> all) {
  // The measured pairs are left out in so many groups. It is prime, so that a group is no row of a grid.
  constexpr std::size_t groups = 23;
  constexpr double fewest_for_interval = 8;
  std::size_t workloads = 0;
  std::vector<Inference> measured;
  for (const Inference& one : all) {
    workloads = std::max({workloads, one.victim + 1, one.neighbour + 1});
    if (one.measured > 0) measured.push_back(one);
  }
  if (measured.empty()) return;
  std::vector<Bias> without;  // each group, and lastly none
  for (std::size_t group = 0; group <= groups; ++group) {
    std::vector<Inference> others;
    for (std::size_t i = 0; i < measured.size(); ++i) {
      if (i % groups != group) others.push_back(measured[i]);
    }
    without.emplace_back(others, workloads);
  }
  const auto count = static_cast<double>(measured.size());
  double squares = 0;
  for (std::size_t i = 0; i < measured.size(); ++i)
    squares += std::pow(error_of(measured[i]) - without[i % groups].of(measured[i]), 2);
  const double reach = student_factor(count) * std::sqrt(squares / count);

  std::size_t place = 0;
  for (Inference& one : all) {
    const Bias& bias = without[one.measured > 0 ? place++ % groups : groups];
    const double scale = scale_of(one);
    Estimate& slowdown = one.slowdown = one.slowdown.times(std::exp(scale * bias.of(one)));
    if (count >= fewest_for_interval && slowdown.has_interval() && bias.knows_both(one))
      slowdown = {slowdown.value, slowdown.value / std::exp(scale * reach),
                  slowdown.value * std::exp(scale * reach)};
  }
}

}  // namespace rib
