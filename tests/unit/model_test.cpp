#include <functional>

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

TEST_CASE("mean value analysis gives the closed forms") {
  const auto customers = GENERATE(std::uint64_t{1}, std::uint64_t{2}, std::uint64_t{7}, std::uint64_t{40});
  const auto n = static_cast<double>(customers);
  // Three equal queues: X = N / ((N + K - 1) D).
  const MeanValues balanced = mean_values(std::vector<Demand>(3, {1e6}), 0, customers);
  CHECK(balanced.throughput_per_s == Approx(1e3 * n / (n + 2)));
  CHECK(balanced.queues[1] == Approx(n / 3));
  // Two unequal queues: the slower is busy (1 - r^N) / (1 - r^(N+1)) of the time.
  CHECK(mean_values(std::vector<Demand>{{1e6}, {0.5e6}}, 0, customers).throughput_per_s ==
        Approx(1e3 * (1 - std::pow(0.5, n)) / (1 - std::pow(0.5, n + 1))));
  // One queue and thinking: it is idle 1 / sum(N! / (N - k)! (D / Z)^k) of the time.
  double sum = 1;
  double term = 1;
  for (std::uint64_t k = 0; k < customers; ++k) sum += term *= (n - static_cast<double>(k)) / 10;
  const MeanValues repairman = mean_values(std::vector<Demand>{{1e6}}, 1e7, customers);
  CHECK(repairman.throughput_per_s == Approx(1e3 * (1 - 1 / sum)));
  CHECK(repairman.response_ns == Approx(1e9 * n / repairman.throughput_per_s - 1e7));
  CHECK(mean_values(std::vector<Demand>{{1e6, false}}, 0, customers).throughput_per_s == Approx(1e3 * n));
}

/// One queue, whose degree of usage is the number of other customers in it.
Network network_of(const ResourceModel& service, double think_ns) {
  return {{{.name = "cpu", .service = service, .degree_per_customer = 1, .sharers = {0}}}, think_ns};
}

TEST_CASE("the combined model reaches the fixed point that algebra gives") {
  // With two customers the other is found there q = S / (S + Z) of the time. S = 1 + 2q and Z = 2 give S = 2.
  const Network network = network_of(model_through({0, 1}, [](double q) { return 1 + 2 * q; }), 2);
  const std::vector<Solution> solutions = solve_shared(network, 2);
  REQUIRE(solutions.size() == 1);
  CHECK(solutions[0].degrees.at(0) == Approx(0.5));
  CHECK(solutions[0].response_ns.value == Approx(3));
  CHECK(solutions[0].throughput_per_s.value == Approx(2e9 / 5));
  CHECK(solutions[0].response_ns.low < 2.9);
  CHECK(solutions[0].response_ns.high > 3.1);
  CHECK(solve_unshared(network, 2).response_ns == Approx(4.0 / 3));
  CHECK(solve_shared(network, 1).at(0).response_ns.value == Approx(1));
}

TEST_CASE("the combined model settles where whole steps would swing, and admits what it cannot settle") {
  // Straight through S = 10 at q = 0.5, which is S / (S + Z).
  Network falling = network_of({{{0.49, {19}}, {0.51, {1}}}, Curve::Axis::linear}, 10);
  CHECK(solve_shared(falling, 2).at(0).service_ns.at(0) == Approx(10));
  falling.most_iterations = 3;
  CHECK(!solve_shared(falling, 2).at(0).converged);
  CHECK(!solve_shared(falling, 2).at(0).throughput_per_s.known());

  const Network cliff =
      network_of(model_through({0, 0.4, 0.6, 1}, [](double q) { return q < 0.5 ? 1 : 90; }), 10);
  const std::vector<Solution> both = solve_shared(cliff, 2);
  REQUIRE(both.size() == 2);
  CHECK(both[0].service_ns.at(0) == Approx(1));
  CHECK(both[1].service_ns.at(0) == Approx(90));
}

}  // namespace
}  // namespace rib::test
