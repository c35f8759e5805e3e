#pragma once

// A closed queueing network of one class of customers, combined with resource models.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "queueing/resource_model.hpp"

namespace rib {

struct Station {
  std::string name;
  ResourceModel service;  ///< of one visit
  double visits = 1;
  double degree_alone = 0;
  double degree_per_customer = 0;
  std::vector<std::size_t> sharers;  ///< the stations of other processors whose customers add to the degree
};

/// Shares its servers equally among the customers at its stations.
struct Processor {
  static constexpr double no_waiting = std::numeric_limits<double>::infinity();

  std::vector<std::size_t> stations;
  double servers = 1;
};

struct Network {
  std::vector<Station> stations;
  std::vector<Processor> processors;  ///< each station is on one
  double think_ns = 0;
  std::uint64_t most_iterations = 1000;

  /// Whether the mean number of its customers does not tell how fast it is, so that every number is weighed.
  [[nodiscard]] bool depends_on_load(const Processor& processor) const;
};

/// The means over a long time.
struct Solution {
  struct AtStation {
    double queue = 0;  ///< the customers, waiting or served
    double degree = 0;
    double service_ns = 0;
  };

  bool converged = false;  ///< if not, only `iterations` means anything
  std::uint64_t iterations = 0;
  Estimate throughput_per_s;  ///< the bounds are those with every service time at an end of its interval
  Estimate response_ns;       ///< without the time spent thinking
  std::vector<AtStation> stations;
  bool is_extrapolated = false;  ///< over 1% of some station's visits are at degrees outside its model
  bool has_two_states = false;   ///< some processor stays either lightly or heavily loaded for long
};

/// With each service time at the degree that one customer alone gives.
Solution solve_unshared(Network network, std::uint64_t customers);

/// It is exact unless a station has sharers. Then it iterates, from none of the other customers being at
/// those and from all, and gives both results if they differ.
std::vector<Solution> solve_shared(const Network& network, std::uint64_t customers);

}  // namespace rib
