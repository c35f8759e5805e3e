#include "queueing/queueing.hpp"

#include <algorithm>
#include <optional>

namespace rib {
namespace {

using Part = const Curve& (ResourceModel::*)() const;

std::vector<double> degrees_for(const Network& network, const std::vector<double>& others) {
  std::vector<double> degrees;
  degrees.reserve(network.stations.size());
  for (const Station& station : network.stations) {
    double customers = 0;
    for (const std::size_t sharer : station.sharers) customers += others[sharer];
    degrees.push_back(station.degree_alone + station.degree_per_customer * customers);
  }
  return degrees;
}

MeanValues values_at(const Network& network, const std::vector<double>& degrees, Part part,
                     std::uint64_t customers) {
  std::vector<Demand> demands;
  for (std::size_t k = 0; k < degrees.size(); ++k) {
    const Station& station = network.stations[k];
    demands.push_back({station.visits * (station.service.*part)().at(degrees[k]), station.queues});
  }
  return mean_values(demands, network.think_ns, customers);
}

struct FixedPoint {
  std::uint64_t iterations = 0;
  std::vector<double> degrees;
  MeanValues values;
};

std::optional<FixedPoint> iterate(const Network& network, Part part, std::uint64_t customers, double start) {
  const double tolerance = 1e-10 * static_cast<double>(customers);
  std::vector<double> others(network.stations.size(), start);
  std::vector<double> last_moves(others.size());
  double step = 1;
  for (std::uint64_t iteration = 1; iteration <= network.most_iterations; ++iteration) {
    const std::vector<double> degrees = degrees_for(network, others);
    const MeanValues values = values_at(network, degrees, part, customers);
    if (!std::isfinite(values.throughput_per_s)) return std::nullopt;
    double distance = 0;
    double agreement = 0;
    for (std::size_t k = 0; k < others.size(); ++k) {
      const double move = values.found[k] - others[k];
      distance += std::abs(move);
      agreement += move * last_moves[k];
      last_moves[k] = move;
    }
    if (distance <= tolerance) return FixedPoint{iteration, degrees, values};
    // Where more usage is faster, whole steps overshoot and swing for ever, so each turn shortens them.
    step = agreement < 0 ? step / 2 : std::min(1.0, 1.2 * step);
    for (std::size_t k = 0; k < others.size(); ++k) others[k] += step * last_moves[k];
  }
  return std::nullopt;
}

Solution solve_from(const Network& network, std::uint64_t customers, double start) {
  const auto middle = iterate(network, &ResourceModel::value, customers, start);
  if (!middle) return {.iterations = network.most_iterations};
  Solution solution{true,
                    middle->iterations,
                    {middle->values.throughput_per_s},
                    {middle->values.response_ns},
                    middle->values.queues,
                    middle->degrees};
  bool covered = true;
  for (std::size_t k = 0; k < solution.degrees.size(); ++k) {
    const ResourceModel& service = network.stations[k].service;
    solution.service_ns.push_back(service.value().at(solution.degrees[k]));
    covered &= service.covers(solution.degrees[k]);
  }
  const auto fast = iterate(network, &ResourceModel::low, customers, start);
  const auto slow = iterate(network, &ResourceModel::high, customers, start);
  if (!covered || !fast || !slow) return solution;
  const auto bound = [&](Estimate& estimate, double MeanValues::*field) {
    estimate.low = std::min({estimate.value, fast->values.*field, slow->values.*field});
    estimate.high = std::max({estimate.value, fast->values.*field, slow->values.*field});
  };
  bound(solution.throughput_per_s, &MeanValues::throughput_per_s);
  bound(solution.response_ns, &MeanValues::response_ns);
  return solution;
}

}  // namespace

MeanValues mean_values(std::span<const Demand> demands, double think_ns, std::uint64_t customers) {
  MeanValues values{.queues = std::vector<double>(demands.size()),
                    .found = std::vector<double>(demands.size())};
  for (std::uint64_t present = 1; present <= customers; ++present) {
    // The arrival theorem: a customer finds the network as it is without that customer.
    values.found = values.queues;
    const auto residence_ns = [&](std::size_t k) {
      return demands[k].ns * (demands[k].queues ? 1 + values.found[k] : 1);
    };
    values.response_ns = 0;
    for (std::size_t k = 0; k < demands.size(); ++k) values.response_ns += residence_ns(k);
    const double throughput_per_ns = static_cast<double>(present) / (think_ns + values.response_ns);
    for (std::size_t k = 0; k < demands.size(); ++k) values.queues[k] = throughput_per_ns * residence_ns(k);
    values.throughput_per_s = 1e9 * throughput_per_ns;
  }
  return values;
}

MeanValues solve_unshared(const Network& network, std::uint64_t customers) {
  const std::vector<double> nobody(network.stations.size());
  return values_at(network, degrees_for(network, nobody), &ResourceModel::value, customers);
}

std::vector<Solution> solve_shared(const Network& network, std::uint64_t customers) {
  const Solution light = solve_from(network, customers, 0);
  const Solution heavy = solve_from(network, customers, static_cast<double>(customers - 1));
  // If either start does not settle, the other's result may not be the only one.
  if (!light.converged) return {light};
  if (!heavy.converged) return {heavy};
  if (std::abs(heavy.response_ns.value / light.response_ns.value - 1) < 1e-4) return {light};
  return {light, heavy};
}

}  // namespace rib
