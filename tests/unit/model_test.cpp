#include <functional>
#include <numeric>
#include <random>

#include "queueing/queueing.hpp"
#include "queueing/resource_model.hpp"
#include "stats/curve.hpp"
#include "study/sensitivity/response.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

constexpr double kib = 1024;

TEST_CASE("a curve goes through its knots, falls where they fall, and is flat beyond them") {
  const Curve curve({{16, 2}, {0, 1}, {4, 5}});
  CHECK(curve.at(4) == 5);
  CHECK(curve.at(1) == Approx(2));
  CHECK(curve.at(8) == Approx(3.5));
  CHECK(curve.at(99) == 2);
  CHECK(curve.covers(16));
  CHECK(!curve.covers(17));
  CHECK(Curve({{16, 2}, {4, 5}}, Curve::Axis::linear).at(8) == Approx(4));
}

/// Rungs from 0 to 4 MiB, or to 4096 pages, of a workload that takes 100 ns when warm.
Response response_of(const std::function<double(std::size_t resource, double amount)>& slowdown_at) {
  Response response{.warm_ns = 100};
  for (std::size_t r = 0; r < resources.size(); ++r) {
    for (int step = 0; step <= 11; ++step) {
      const double amount = step == 0 ? 0 : std::ldexp(r == 2 ? 2 : 2 * kib, step);
      const double slowdown = slowdown_at(r, amount);
      response.rungs[r].push_back(
          {amount, {.baseline_ns = {100}, .slowdown = {slowdown, slowdown - 0.05, slowdown + 0.05}}});
    }
  }
  return response;
}

TEST_CASE("the verdict says from where each trasher hurts, and names no cause") {
  Response response = response_of([](std::size_t resource, double amount) {
    if (resource == 0) return amount >= 32 * kib ? 3.0 : amount == 4 * kib ? 1.5 : 1.0;  // one stray point
    if (resource == 1) return amount > 1024 * kib ? 9.0 : amount >= 512 * kib ? 2.5 : 1.0;
    return 1.05;
  });
  response.conditions = {{Condition::lukewarm, {response.rungs[0][9]}},
                         {Condition::cold, {response.rungs[1].back()}}};
  CHECK(describe_response(response) ==
        std::vector<std::string>{"Warm:     100 ns", "Lukewarm: 300 ns, 3.00 times (2.95 to 3.05)",
                                 "Cold:     900 ns, 9.00 times (8.95 to 9.05)",
                                 "The data trasher slows it from 32 KiB: 3.00 times (2.95 to 3.05)",
                                 "The code trasher slows it from 512 KiB: 2.50 times (2.45 to 2.55)"});
}

TEST_CASE("the verdict claims nothing that was not measured or that the interval leaves open") {
  Response response = response_of([](std::size_t, double) { return 1.2; });
  for (auto& rungs : response.rungs) {
    for (Rung& rung : rungs) rung.row.slowdown.low = 0.9;
  }
  const std::vector<std::string> lines = describe_response(response);
  CHECK(lines.at(2) == "Cold:     not measured");
  CHECK_THAT(lines.at(3), Says("Not found sensitive"));
}

TEST_CASE("the verdict blames no resource for what waiting as long does too") {
  Response response = response_of([](std::size_t, double amount) { return amount > 0 ? 2.0 : 1.0; });
  for (std::size_t r = 0; r < resources.size(); ++r) {
    for (Rung& rung : response.rungs[r]) rung.row.idle_slowdown = {r == branch_resource ? 1.5 : 1.95};
  }
  const std::vector<std::string> lines = describe_response(response);
  REQUIRE(lines.size() == 4);
  CHECK_THAT(lines.back(), Says("The branch trasher"));
}

ResourceModel model_through(const std::vector<double>& degrees, const std::function<double(double)>& ns_at) {
  std::vector<ResourceModel::Point> points;
  points.reserve(degrees.size());
  for (const double degree : degrees)
    points.push_back({degree, {ns_at(degree), 0.9 * ns_at(degree), 1.1 * ns_at(degree)}});
  return ResourceModel(points);
}

TEST_CASE("a resource model takes the axis on which its data are straight") {
  const ResourceModel proportional = model_through({1, 2, 4, 8}, [](double files) { return 10 * files; });
  CHECK(proportional.at(3).value == Approx(30));
  CHECK(proportional.at(3).high == Approx(33));
  CHECK(proportional.held_out().worst == Approx(0).margin(1e-12));
  const ResourceModel slowing =
      model_through({1, 4, 16, 64}, [](double size) { return 1 + std::log2(size); });
  CHECK(slowing.at(8).value == Approx(4));
}

TEST_CASE("a resource model keeps a dip, counts it in the held-out error, and does not go beyond its data") {
  const ResourceModel model =
      model_through({0, 1, 2, 3, 4}, [](double degree) { return degree == 1 ? 50 : 100; });
  CHECK(model.at(1).value == 50);
  CHECK(model.held_out().worst == Approx(1));
  CHECK(model.held_out().median == Approx(0.5 * std::log(1.5) / std::log(3)));
  CHECK(!model.covers(5));
  CHECK(model.at(5).value == 100);
  CHECK(!model.at(5).has_interval());
  CHECK(std::isnan(model_through({1, 2}, [](double) { return 1; }).held_out().median));
}

ResourceModel fixed_time(double ns) { return {{{0, {ns, ns, ns}}}, Curve::Axis::linear}; }

/// Each station has a processor of its own.
Network queues_of(const std::vector<double>& demands_ns, double think_ns, double servers = 1) {
  Network network{.think_ns = think_ns};
  for (const double ns : demands_ns) {
    network.processors.push_back({{network.stations.size()}, servers});
    network.stations.push_back({"", fixed_time(ns)});
  }
  return network;
}

TEST_CASE("a network without sharing gives the closed forms") {
  const auto customers = GENERATE(std::uint64_t{1}, std::uint64_t{2}, std::uint64_t{7}, std::uint64_t{40});
  const auto n = static_cast<double>(customers);
  const auto per_s = [&](const Network& network) {
    return solve_unshared(network, customers).throughput_per_s.value;
  };
  // Three equal queues: X = N / ((N + K - 1) D).
  const Solution balanced = solve_unshared(queues_of({1e6, 1e6, 1e6}, 0), customers);
  CHECK(balanced.throughput_per_s.value == Approx(1e3 * n / (n + 2)));
  CHECK(balanced.stations[1].queue == Approx(n / 3));
  // Two unequal queues: the slower is busy (1 - r^N) / (1 - r^(N+1)) of the time.
  Network unequal = queues_of({1e6, 0.5e6}, 0);
  CHECK(per_s(unequal) == Approx(1e3 * (1 - std::pow(0.5, n)) / (1 - std::pow(0.5, n + 1))));
  // On one processor it is never idle.
  unequal.processors = {{{0, 1}}};
  CHECK(per_s(unequal) == Approx(1e3 / 1.5));
  CHECK(solve_unshared(unequal, customers).stations[1].queue == Approx(n / 3));
  // One queue and thinking: it is idle 1 / sum(N! / (N - k)! (D / Z)^k) of the time.
  double sum = 1;
  double term = 1;
  for (std::uint64_t k = 0; k < customers; ++k) sum += term *= (n - static_cast<double>(k)) / 10;
  const Solution repairman = solve_unshared(queues_of({1e6}, 1e7), customers);
  CHECK(repairman.throughput_per_s.value == Approx(1e3 * (1 - 1 / sum)));
  CHECK(repairman.response_ns.value == Approx(1e9 * n / repairman.throughput_per_s.value - 1e7));
  CHECK(per_s(queues_of({1e6}, 0, Processor::no_waiting)) == Approx(1e3 * n));
  CHECK(per_s(queues_of({1e6}, 0, 4)) == Approx(1e3 * std::min(n, 4.0)));
  CHECK(per_s(queues_of({1e6, 2e6}, 1e6, 40)) == Approx(1e3 * n / 4));
}

TEST_CASE("several servers stay exact with 100,000 customers") {
  const Solution full = solve_unshared(queues_of({1e6}, 1e9, 64), 100'000);
  CHECK(full.throughput_per_s.value == Approx(64e3));
  CHECK(full.stations[0].queue == Approx(36'000));
}

/// Requests that go round the stations, with exponential times, one event after another.
Solution simulated(const Network& network, std::size_t customers) {
  constexpr int events = 150'000;
  const std::size_t stations = network.stations.size();
  std::mt19937_64 random(1);
  std::vector<double> at(stations + 1);  // the last are thinking
  at.back() = static_cast<double>(customers);
  Solution sums{.stations = std::vector<Solution::AtStation>(stations)};
  double ns = 0;
  double requests = 0;
  for (int event = 0; event < events; ++event) {
    std::vector<double> rates(at.size(), at.back() / network.think_ns);
    for (const Processor& processor : network.processors) {
      double present = 0;
      for (const std::size_t k : processor.stations) present += at[k];
      for (const std::size_t k : processor.stations) {
        const Station& station = network.stations[k];
        rates[k] = at[k] * std::min(processor.servers / present, 1.0) /
                   station.service.at(station.degree_per_customer * (present - 1)).value;
      }
    }
    const double stay_ns = 1 / std::reduce(rates.begin(), rates.end());
    ns += stay_ns;
    for (std::size_t k = 0; k < stations; ++k) sums.stations[k].queue += stay_ns * at[k];
    const std::size_t from = std::discrete_distribution<std::size_t>(rates.begin(), rates.end())(random);
    --at[from];
    ++at[(from + 1) % at.size()];
    requests += from == stations ? 1 : 0;
  }
  for (Solution::AtStation& station : sums.stations) station.queue /= ns;
  sums.throughput_per_s = {1e9 * requests / ns};
  return sums;
}

TEST_CASE("processors whose speed depends on their load behave as in a simulation") {
  Network network = queues_of({1, 1, 3, 0.8}, 12);
  network.processors = {{{0, 1}}, {{2}, 2}, {{3}}};
  for (const std::size_t k : {0U, 1U}) {
    network.stations[k].service =
        model_through({0, 1, 3, 7}, [](double others) { return others < 2 ? 0.5 : 1.5; });
    network.stations[k].degree_per_customer = 1;
  }
  const Solution truth = simulated(network, 8);
  const Solution solved = solve_shared(network, 8).at(0);
  CHECK(solved.throughput_per_s.value == Approx(truth.throughput_per_s.value).epsilon(0.02));
  for (std::size_t k = 0; k < 4; ++k)
    CHECK(solved.stations[k].queue == Approx(truth.stations[k].queue).epsilon(0.05));
  CHECK(solve_unshared(network, 8).throughput_per_s.value > 1.1 * truth.throughput_per_s.value);
}

/// One queue, whose degree of usage is the number of other customers in it.
Network network_of(const ResourceModel& service, double think_ns) {
  return {{{.name = "cpu", .service = service, .degree_per_customer = 1}}, {{{0}}}, think_ns};
}

TEST_CASE("a model is read at every number of customers, and not at their mean") {
  // With S = 1 alone, S = 3 in company and Z = 2, the weights of 0, 1 and 2 customers are 2, 2 and 3.
  const Network network = network_of(model_through({0, 1}, [](double q) { return 1 + 2 * q; }), 2);
  const std::vector<Solution> solutions = solve_shared(network, 2);
  REQUIRE(solutions.size() == 1);
  CHECK(solutions[0].throughput_per_s.value == Approx(3e9 / 7));
  CHECK(solutions[0].response_ns.value == Approx(8.0 / 3));
  CHECK(solutions[0].stations.at(0).degree == Approx(1.0 / 3));
  CHECK(solutions[0].stations.at(0).service_ns == Approx(5.0 / 3));
  CHECK(solutions[0].response_ns.low < 2.5);
  CHECK(solutions[0].response_ns.high > 2.9);
  CHECK(!solutions[0].has_two_states);
  CHECK(solve_unshared(network, 2).response_ns.value == Approx(4.0 / 3));
  CHECK(solve_shared(network, 1).at(0).response_ns.value == Approx(1));
}

TEST_CASE("a processor that is either nearly idle or overloaded is flagged") {
  const ResourceModel cliff =
      model_through({0, 5, 6, 40}, [](double others) { return others < 5.5 ? 1 : 30; });
  CHECK(solve_shared(network_of(cliff, 200), 20).at(0).has_two_states);
  CHECK(!solve_shared(network_of(cliff, 2), 20).at(0).has_two_states);
}

TEST_CASE("customers at other processors add to the degree, and a solution admits what it cannot settle") {
  Network network = queues_of({1, 5}, 0);
  network.stations[0] = {.service = model_through({0, 9}, [](double q) { return 1 + q; }),
                         .degree_per_customer = 1,
                         .sharers = {1}};
  CHECK(solve_shared(network, 6).at(0).stations.at(0).degree == Approx(5));  // nobody is anywhere else
  network.think_ns = 20;
  const double degree = solve_shared(network, 6).at(0).stations.at(0).degree;
  CHECK(degree > 1);
  CHECK(degree < 4);
  network.most_iterations = 2;
  CHECK(!solve_shared(network, 6).at(0).converged);
  CHECK(!solve_shared(network, 6).at(0).throughput_per_s.known());
}

}  // namespace
}  // namespace rib::test
