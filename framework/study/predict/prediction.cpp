#include "study/predict/prediction.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "stats/curve.hpp"
#include "stats/flags.hpp"
#include "stats/precision.hpp"

// A slowdown's logarithm is called its harm here. Errors are reckoned in harm, so that they are relative.

namespace rib {
namespace {

/// Even a prediction of no harm has an error, as large as that of so much harm.
constexpr double least_harm = 0.05;
constexpr double least_named_slowdown = 1.05;

double slowdown_by(const PerGuard& weights, const PerGuard& losses) {
  return std::max(std::inner_product(weights.begin(), weights.end(), losses.begin(), 1.0), 0.5);
}

/// How much each observation counts for a neighbour with these losses. A victim's loss is not linear in the
/// guards' over the whole range, so the yardsticks that resemble the neighbour count most. The mean is 1.
std::vector<double> relevance_of(std::span<const Observation> observations, const PerGuard& losses) {
  constexpr double half_way_distance = 0.5;
  std::vector<double> relevance;
  for (const Observation& observation : observations) {
    double squares = 0;
    for (std::size_t g = 0; g < guards.size(); ++g)
      squares += std::pow(
          std::log((1 + observation.disturbance.losses[g]) / (1 + losses[g])) / half_way_distance, 2);
    relevance.push_back(1 / (1 + squares));
  }
  const double mean = std::reduce(relevance.begin(), relevance.end()) / static_cast<double>(relevance.size());
  for (double& one : relevance) one /= mean;
  return relevance;
}

/// Least squares of the relative errors, with no weight below 0, by descent along one guard at a time.
PerGuard fit_weights(std::span<const Observation> observations, std::span<const double> relevance,
                     PerGuard weights = {}) {
  constexpr int most_sweeps = 300;
  constexpr double settled_change = 1e-4;
  // Holds down the weight of a guard that has shown little but noise.
  constexpr double ridge = 0.3;
  std::array<PerGuard, guards.size()> products{};
  PerGuard targets{};
  for (std::size_t i = 0; i < observations.size(); ++i) {
    const PerGuard& losses = observations[i].disturbance.losses;
    const double importance = relevance[i] / std::pow(observations[i].slowdown, 2);
    for (std::size_t g = 0; g < guards.size(); ++g) {
      targets[g] += importance * losses[g] * (observations[i].slowdown - 1);
      for (std::size_t h = 0; h < guards.size(); ++h) products[g][h] += importance * losses[g] * losses[h];
    }
  }
  double change = 1;
  for (int sweep = 0; sweep < most_sweeps && std::exchange(change, 0) > settled_change; ++sweep) {
    for (std::size_t g = 0; g < guards.size(); ++g) {
      const double before = std::exchange(weights[g], 0);
      const double rest =
          targets[g] - std::inner_product(weights.begin(), weights.end(), products[g].begin(), 0.0);
      weights[g] = std::max(rest / (products[g][g] + ridge), 0.0);
      change += std::abs(weights[g] - before);
    }
  }
  return weights;
}

double loss_by(std::string_view resource, const PerGuard& weights, const PerGuard& losses) {
  double loss = 0;
  for (std::size_t g = 0; g < guards.size(); ++g)
    loss += guards[g].resource == resource ? weights[g] * losses[g] : 0;
  return loss;
}

/// Guards often suffer together, so several sets of weights may explain the observations alike. A resource is
/// named only if it makes over half of the loss in nearly every fit, when the observations are weighed at
/// random.
std::string agreed_resource(std::span<const Observation> observations, std::span<const double> relevance,
                            const PerGuard& weights, const PerGuard& losses) {
  constexpr int fits = 20;
  constexpr int most_dissenting = 2;
  const std::string_view resource = std::ranges::max(guards, {}, [&](const Guard& guard) {
                                      return loss_by(guard.resource, weights, losses);
                                    }).resource;
  std::mt19937_64 random(observations.size());
  std::exponential_distribution<double> chance;
  std::vector<double> drawn(observations.size());
  for (int fit = 0, dissenting = 0; fit < fits; ++fit) {
    std::ranges::transform(relevance, drawn.begin(), [&](double one) { return one * chance(random); });
    const PerGuard own = fit_weights(observations, drawn, weights);
    if (2 * loss_by(resource, own, losses) <= slowdown_by(own, losses) - 1 && ++dissenting > most_dissenting)
      return {};
  }
  return std::string(resource);
}

/// The largest loss of each guard, and the longest time.
Disturbance most_in(std::span<const Observation> observations) {
  Disturbance most;
  for (const Observation& observation : observations) {
    std::ranges::transform(most.losses, observation.disturbance.losses, most.losses.begin(),
                           std::ranges::max);
    most.ns = std::fmax(most.ns, observation.disturbance.ns);
  }
  return most;
}

bool lies_beyond(const Disturbance& neighbour, const Disturbance& most) {
  constexpr double margin = 1.25;
  for (std::size_t g = 0; g < guards.size(); ++g) {
    if (1 + neighbour.losses[g] > margin * (1 + most.losses[g])) return true;
  }
  return neighbour.ns > 2 * most.ns;
}

double slowdown_by_waiting(std::span<const Observation> observations, double ns) {
  std::vector<Curve::Knot> knots = {{0, 1}};
  for (const Observation& observation : observations) {
    if (observation.only_waits) knots.push_back({observation.disturbance.ns, observation.slowdown});
  }
  return Curve(std::move(knots)).at(ns);
}

}  // namespace

VictimModel learn_model(std::vector<Observation> observations) {
  std::vector<double> errors;
  for (auto left_out = observations.begin(); left_out != observations.end(); ++left_out) {
    std::vector<Observation> others(observations.begin(), left_out);
    others.insert(others.end(), left_out + 1, observations.end());
    const PerGuard& losses = left_out->disturbance.losses;
    const double harm = std::log(slowdown_by(fit_weights(others, relevance_of(others, losses)), losses));
    errors.push_back(std::abs(harm - std::log(left_out->slowdown)) / (std::abs(harm) + least_harm));
  }
  return {.observations = std::move(observations), .error_share = bound_of_held_out(errors)};
}

double shared_code_of(const Portrait& victim, const Portrait& neighbour) {
  if (victim.code_lines.empty() || neighbour.code_lines.empty())
    return std::ranges::find_first_of(victim.workloads, neighbour.workloads) != victim.workloads.end() ? 1
                                                                                                       : 0;
  std::vector<std::uint32_t> both;
  std::ranges::set_intersection(victim.code_lines, neighbour.code_lines, std::back_inserter(both));
  return static_cast<double>(both.size()) /
         static_cast<double>(victim.code_lines.size() + victim.generated_lines);
}

Prediction predict(const VictimModel& victim, const Disturbance& neighbour, double shared_code) {
  if (victim.observations.empty()) return {};
  // Code that the neighbour runs too stays warm, although it displaces the guards'.
  PerGuard losses = neighbour.losses;
  for (std::size_t g = 0; g < guards.size(); ++g)
    losses[g] *= guards[g].resource == "code" ? 1 - shared_code : 1;

  const std::vector<double> relevance = relevance_of(victim.observations, losses);
  const PerGuard weights = fit_weights(victim.observations, relevance);
  const double slowdown = slowdown_by(weights, losses);
  const Disturbance most = most_in(victim.observations);
  double variance = 0;
  for (std::size_t g = 0; g < guards.size(); ++g)
    variance += std::pow(weights[g] * neighbour.errors[g] / slowdown, 2);
  const double reach =
      std::hypot(2 * std::sqrt(variance), victim.error_share * (std::abs(std::log(slowdown)) + least_harm));
  // The neighbour may displace the shared code after running it. It may take other paths through it, and so
  // undo all that the victim's branches have learnt. Or it may share its data too, and do no harm at all.
  const double most_slowdown = std::max(slowdown, slowdown_by(weights, neighbour.losses)) * std::exp(reach) +
                               shared_code * loss_by("branches", weights, most.losses);
  const double least_slowdown = (slowdown - shared_code * std::max(slowdown - 1, 0.0)) / std::exp(reach);

  Prediction prediction{{slowdown}};
  if (!victim.is_from_one_run && std::isfinite(reach)) {
    prediction.slowdown = {slowdown, least_slowdown, most_slowdown};
    if (slowdown >= least_named_slowdown && least_slowdown > 1)
      prediction.resource = agreed_resource(victim.observations, relevance, weights, losses);
  }
  const auto add = [&](bool applies, std::string_view name) {
    if (applies) prediction.flags.emplace_back(name);
  };
  add(!prediction.slowdown.has_interval(), flag::one_run);
  add(lies_beyond(neighbour, most), flag::extrapolated);
  add(reach > std::log(poor_fit_reach), flag::poor_fit);
  add(victim.is_near_floor, flag::near_floor);
  add(is_mostly_waiting(slowdown, slowdown_by_waiting(victim.observations, neighbour.ns)), flag::waiting);
  add(shared_code >= 0.25, flag::shared_code);
  return prediction;
}

}  // namespace rib
