#include "queueing/queueing.hpp"

#include <algorithm>
#include <optional>
#include <span>

// The chance of a placing of the customers is the product of a weight for each processor, which depends only
// on how many are there. That stays true when a processor's speed depends on that number. Weights span
// thousands of decades, so they are kept as logarithms.

namespace rib {
namespace {

using Part = const Curve& (ResourceModel::*)() const;
/// For each number of customers. Empty stands for a part of the network that holds none.
using Weights = std::vector<double>;

constexpr double no_weight = -std::numeric_limits<double>::infinity();

/// Of two parts together.
Weights joined(const Weights& a, const Weights& b) {
  constexpr double negligible = -40;
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  Weights both(a.size());
  for (std::size_t n = 0; n < both.size(); ++n) {
    double most = no_weight;
    for (std::size_t i = 0; i <= n; ++i) most = std::max(most, a[i] + b[n - i]);
    double sum = 0;
    for (std::size_t i = 0; i <= n; ++i) {
      if (const double term = a[i] + b[n - i] - most; term > negligible) sum += std::exp(term);
    }
    both[n] = most + std::log(sum);
  }
  return both;
}

/// The logarithm of the chance of each number in one part, when the other has the rest.
std::vector<double> log_chances(Weights own, const Weights& other) {
  for (std::size_t n = 0; n < own.size(); ++n)
    own[n] += !other.empty() ? other[own.size() - 1 - n] : n + 1 == own.size() ? 0 : no_weight;
  const double most = std::ranges::max(own);
  double sum = 0;
  for (const double weight : own) sum += std::exp(weight - most);
  for (double& weight : own) weight -= most + std::log(sum);
  return own;
}

/// Whether two likely numbers have one between them that is far less likely than either.
bool has_valley(std::span<const double> chances) {
  const double depth = std::log(10);
  double peak = no_weight;
  double valley = std::numeric_limits<double>::infinity();
  for (const double chance : chances) {
    if (chance > valley + depth) return true;
    peak = std::max(peak, chance);
    if (chance < peak - depth) valley = std::min(valley, chance);
  }
  return false;
}

/// One solution, for given shares. A station's share is the part of the customers outside its processor that
/// are at its sharers.
class Analysis {
 public:
  Analysis(const Network& network, Part part, std::uint64_t customers, std::span<const double> shares)
      : network_(network), part_(part), customers_(customers), shares_(shares) {
    found_.stations.resize(network.stations.size());
    for (const Processor& processor : network.processors) {
      if (network.depends_on_load(processor)) {
        varying_.push_back(&processor);
      } else {
        plain_.push_back({&processor, demand_ns(processor, 1)});
      }
    }
  }

  Solution solve() && {
    Weights plain = {0};
    analyse_plain([&](double per_ns) { plain.push_back(plain.back() - std::log(per_ns)); });
    std::vector<Weights> own;
    std::vector<Weights> before = {plain};
    for (const Processor* const processor : varying_) {
      if (!own.empty()) before.push_back(joined(before.back(), own.back()));
      own.push_back(weights_of(*processor));
    }
    Weights after;
    for (std::size_t k = varying_.size(); k-- > 0;) {
      add_varying(*varying_[k], log_chances(own[k], joined(before[k], after)));
      after = joined(after, own[k]);
    }
    add_plain(log_chances(std::move(plain), after));

    double present = 0;
    for (const Solution::AtStation& station : found_.stations) present += station.queue;
    found_.response_ns = {1e9 * present / found_.throughput_per_s.value};
    return std::move(found_);
  }

 private:
  struct Plain {
    const Processor* processor = nullptr;
    double demand_ns = 0;
    double queue = 0;
  };

  /// With so many customers at its processor, of whom one is the visitor.
  [[nodiscard]] double degree_at(std::size_t k, std::size_t present) const {
    const Station& station = network_.stations[k];
    const double others =
        static_cast<double>(present - 1) + shares_[k] * static_cast<double>(customers_ - present);
    return station.degree_alone + station.degree_per_customer * others;
  }
  [[nodiscard]] double service_ns(std::size_t k, std::size_t present) const {
    return (network_.stations[k].service.*part_)().at(degree_at(k, present));
  }
  /// Of one request, over all its visits.
  [[nodiscard]] double demand_ns(const Processor& processor, std::size_t present) const {
    double ns = 0;
    for (const std::size_t k : processor.stations) ns += network_.stations[k].visits * service_ns(k, present);
    return ns;
  }
  [[nodiscard]] double requests_per_ns(const Processor& processor, std::size_t present) const {
    return std::min(static_cast<double>(present), processor.servers) / demand_ns(processor, present);
  }

  [[nodiscard]] Weights weights_of(const Processor& processor) const {
    Weights weights = {0};
    for (std::size_t n = 1; n <= customers_; ++n)
      weights.push_back(weights.back() - std::log(requests_per_ns(processor, n)));
    return weights;
  }

  /// Mean value analysis of the thinking and the plain processors alone, for one customer more at each call.
  template <class Visit>
  void analyse_plain(Visit visit) {
    for (Plain& one : plain_) one.queue = 0;
    for (std::size_t n = 1; n <= customers_; ++n) {
      double cycle_ns = network_.think_ns;
      // The arrival theorem: a customer finds the network as it is without that customer.
      for (Plain& one : plain_)
        cycle_ns += one.queue = one.demand_ns * (1 + one.queue / one.processor->servers);
      const double per_ns = static_cast<double>(n) / cycle_ns;
      for (Plain& one : plain_) one.queue *= per_ns;
      visit(per_ns);
    }
  }

  void add_plain(const std::vector<double>& chances) {
    std::vector<double> queues(plain_.size());
    std::size_t n = 0;
    analyse_plain([&](double per_ns) {
      if (varying_.empty()) found_.throughput_per_s = {1e9 * per_ns};
      const double chance = std::exp(chances[++n]);
      for (std::size_t p = 0; chance > 0 && p < plain_.size(); ++p) queues[p] += chance * plain_[p].queue;
    });
    for (std::size_t p = 0; p < plain_.size(); ++p) {
      for (const std::size_t k : plain_[p].processor->stations) {
        const Station& station = network_.stations[k];
        const double ns = service_ns(k, 1);
        found_.stations[k] = {queues[p] * station.visits * ns / plain_[p].demand_ns, station.degree_alone,
                              ns};
        found_.is_extrapolated |= !station.service.covers(station.degree_alone);
      }
    }
  }

  void add_varying(const Processor& processor, const std::vector<double>& chances) {
    constexpr double most_outside = 0.01;
    double per_ns = 0;
    std::vector<double> outside(processor.stations.size());
    for (std::size_t n = 1; n <= customers_; ++n) {
      const double chance = std::exp(chances[n]);
      const double ending = chance * requests_per_ns(processor, n);
      const double all_ns = demand_ns(processor, n);
      per_ns += ending;
      for (std::size_t i = 0; i < outside.size(); ++i) {
        const std::size_t k = processor.stations[i];
        const Station& station = network_.stations[k];
        Solution::AtStation& at = found_.stations[k];
        at.queue += chance * static_cast<double>(n) * station.visits * service_ns(k, n) / all_ns;
        at.degree += ending * degree_at(k, n);
        at.service_ns += ending * service_ns(k, n);
        outside[i] += station.service.covers(degree_at(k, n)) ? 0 : ending;
      }
    }
    for (const std::size_t k : processor.stations) {
      found_.stations[k].degree /= per_ns;
      found_.stations[k].service_ns /= per_ns;
    }
    found_.throughput_per_s = {1e9 * per_ns};
    found_.is_extrapolated |= std::ranges::max(outside) > most_outside * per_ns;
    found_.has_two_states |= has_valley(chances);
  }

  const Network& network_;
  Part part_;
  std::size_t customers_;
  std::span<const double> shares_;
  std::vector<Plain> plain_;
  std::vector<const Processor*> varying_;
  Solution found_;
};

std::vector<double> shares_in(const Network& network, const Solution& solution, std::uint64_t customers) {
  std::vector<double> shares(network.stations.size());
  const auto customers_at = [&](const std::vector<std::size_t>& stations) {
    double sum = 0;
    for (const std::size_t k : stations) sum += solution.stations[k].queue;
    return sum;
  };
  for (const Processor& processor : network.processors) {
    const double outside = static_cast<double>(customers) - customers_at(processor.stations);
    for (const std::size_t k : processor.stations) {
      const double sharing = customers_at(network.stations[k].sharers);
      shares[k] = sharing > 0 ? sharing / std::max(outside, sharing) : 0;
    }
  }
  return shares;
}

std::optional<Solution> iterate(const Network& network, Part part, std::uint64_t customers, double start) {
  constexpr double tolerance = 1e-8;
  std::vector<double> shares;
  shares.reserve(network.stations.size());
  for (const Station& station : network.stations) shares.push_back(station.sharers.empty() ? 0 : start);
  std::vector<double> last_moves(shares.size());
  double step = 1;
  for (std::uint64_t iteration = 1; iteration <= network.most_iterations; ++iteration) {
    Solution solution = Analysis(network, part, customers, shares).solve();
    if (!solution.throughput_per_s.known() || !solution.response_ns.known()) return std::nullopt;
    const std::vector<double> next = shares_in(network, solution, customers);
    double distance = 0;
    double agreement = 0;
    for (std::size_t k = 0; k < shares.size(); ++k) {
      const double move = next[k] - shares[k];
      distance = std::max(distance, std::abs(move));
      agreement += move * last_moves[k];
      last_moves[k] = move;
    }
    if (distance <= tolerance) {
      solution.converged = true;
      solution.iterations = iteration;
      return solution;
    }
    // Where more usage is faster, whole steps overshoot and swing for ever, so each turn shortens them.
    step = agreement < 0 ? step / 2 : std::min(1.0, 1.2 * step);
    for (std::size_t k = 0; k < shares.size(); ++k) shares[k] += step * last_moves[k];
  }
  return std::nullopt;
}

Solution solve_from(const Network& network, std::uint64_t customers, double start) {
  std::optional<Solution> middle = iterate(network, &ResourceModel::value, customers, start);
  if (!middle) return {.iterations = network.most_iterations};
  const auto fast = iterate(network, &ResourceModel::low, customers, start);
  const auto slow = iterate(network, &ResourceModel::high, customers, start);
  if (middle->is_extrapolated || !fast || !slow) return *middle;
  for (const auto figure : {&Solution::throughput_per_s, &Solution::response_ns}) {
    Estimate& estimate = (*middle).*figure;
    std::tie(estimate.low, estimate.high) =
        std::minmax({estimate.value, ((*fast).*figure).value, ((*slow).*figure).value});
  }
  return *middle;
}

}  // namespace

bool Network::depends_on_load(const Processor& processor) const {
  return (processor.servers > 1 && processor.servers != Processor::no_waiting) ||
         std::ranges::any_of(processor.stations,
                             [&](std::size_t k) { return stations[k].degree_per_customer > 0; });
}

Solution solve_unshared(Network network, std::uint64_t customers) {
  for (Station& station : network.stations) {
    station.degree_per_customer = 0;
    station.sharers.clear();
  }
  return iterate(network, &ResourceModel::value, customers, 0).value_or(Solution());
}

std::vector<Solution> solve_shared(const Network& network, std::uint64_t customers) {
  const Solution light = solve_from(network, customers, 0);
  // If either start does not settle, the other's result may not be the only one.
  if (!light.converged ||
      std::ranges::all_of(network.stations, [](const Station& one) { return one.sharers.empty(); }))
    return {light};
  const Solution heavy = solve_from(network, customers, 1);
  if (!heavy.converged) return {heavy};
  if (std::abs(heavy.response_ns.value / light.response_ns.value - 1) < 1e-4) return {light};
  return {light, heavy};
}

}  // namespace rib
