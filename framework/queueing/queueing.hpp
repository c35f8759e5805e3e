#pragma once

// A closed queueing network of one class of customers, combined with resource models.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "queueing/resource_model.hpp"

namespace rib {

/// The service that one request needs from a station, over all its visits.
struct Demand {
  double ns = 0;
  bool queues = true;  ///< one server; otherwise as many as there are customers
};

struct MeanValues {
  double throughput_per_s = 0;
  double response_ns = 0;      ///< without the time spent thinking
  std::vector<double> queues;  ///< the customers at each station, waiting or served
  std::vector<double> found;   ///< those that an arriving customer finds there
};

/// Exact mean value analysis.
MeanValues mean_values(std::span<const Demand> demands, double think_ns, std::uint64_t customers);

struct Station {
  std::string name;
  ResourceModel service;  ///< of one visit
  bool queues = true;
  double visits = 1;
  double degree_alone = 0;
  double degree_per_customer = 0;
  std::vector<std::size_t> sharers;  ///< the stations whose customers add to the degree
};

struct Network {
  std::vector<Station> stations;
  double think_ns = 0;
  std::uint64_t most_iterations = 1000;
};

/// A state in which the queues give the very degrees of usage that gave the queues.
struct Solution {
  bool converged = false;  ///< if not, only `iterations` means anything
  std::uint64_t iterations = 0;
  Estimate throughput_per_s;  ///< the bounds are those with every service time at an end of its interval
  Estimate response_ns;
  std::vector<double> queues;
  std::vector<double> degrees;
  std::vector<double> service_ns;
};

/// With each service time at the degree that one customer alone gives.
MeanValues solve_unshared(const Network& network, std::uint64_t customers);

/// Iterates from empty stations and from full ones. Gives both results if they differ.
std::vector<Solution> solve_shared(const Network& network, std::uint64_t customers);

}  // namespace rib
