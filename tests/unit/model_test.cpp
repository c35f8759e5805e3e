#include <functional>

#include "model/curve.hpp"
#include "model/prediction.hpp"
#include "model/resource_model.hpp"
#include "model/verdict.hpp"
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

/// Doses from 0 to 4 MiB, or to 4096 pages, of a workload that takes 100 ns when warm.
Response response_of(const std::function<double(std::size_t resource, double amount)>& slowdown_at) {
  Response response;
  for (std::size_t r = 0; r < resources.size(); ++r) {
    for (int step = 0; step <= 11; ++step) {
      const double amount = step == 0 ? 0 : std::ldexp(r == 2 ? 2 : 2 * kib, step);
      const double slowdown = slowdown_at(r, amount);
      response.doses[r].push_back(
          {amount, {.baseline_ns = {100}, .slowdown = {slowdown, slowdown - 0.05, slowdown + 0.05}}});
    }
  }
  return response;
}

TEST_CASE("the verdict names what hurts first, not what hurts most in the end") {
  const Response response = response_of([](std::size_t resource, double amount) {
    if (resource == 0) return amount >= 32 * kib ? 3.0 : amount == 4 * kib ? 1.5 : 1.0;  // one stray point
    if (resource == 1) return amount > 1024 * kib ? 9.0 : amount >= 512 * kib ? 2.5 : 1.0;
    return 1.05;
  });
  CHECK(describe_verdict(judge(response, 1024 * kib, 4096 * kib)) ==
        std::vector<std::string>{"Warm:     100 ns",
                                 "Lukewarm: 300 ns, 3.00 times (2.95 to 3.05) after 1 MiB of data trashing",
                                 "Cold:     900 ns, 9.00 times (8.95 to 9.05) after 4 MiB of code trashing",
                                 "Most sensitive to data trashing, from 32 KiB: 3.00 times (2.95 to 3.05)",
                                 "Also sensitive to code trashing, from 512 KiB: 2.50 times (2.45 to 2.55)"});
}

TEST_CASE("the verdict claims nothing that was not measured or that the interval leaves open") {
  Response response = response_of([](std::size_t, double) { return 1.2; });
  for (auto& doses : response.doses) {
    for (Dose& dose : doses) dose.row.slowdown.low = 0.9;
  }
  const std::vector<std::string> lines = describe_verdict(judge(response, 1024 * kib, 65536 * kib));
  CHECK(lines.at(2) == "Cold:     not measured");
  CHECK_THAT(lines.at(3), Says("Not found sensitive"));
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

/// A made-up workload: each resource's loss and waiting harm it by a known rule.
struct Subject {
  PerResource<double> weights;
  PerResource<double> halfway;
  double waiting = 0;

  [[nodiscard]] PointSummary beside(const PerResource<double>& amounts, double ns, std::size_t runs) const {
    const double idle = waiting * std::log1p(ns / 1e3) / 10;
    double square = idle * idle;
    for (std::size_t r = 0; r < amounts.size(); ++r)
      square += std::pow(weights[r] * amounts[r] / (amounts[r] + halfway[r]), 2);
    const RunResult run{.slowdown = std::exp(std::sqrt(square)), .idle_slowdown = std::exp(idle)};
    return {.runs = std::vector(runs, run), .slowdown = {run.slowdown}, .interfere_ns = {ns}};
  }
  [[nodiscard]] Response response(std::size_t runs) const {
    Response result;
    for (std::size_t r = 0; r < resources.size(); ++r) {
      for (int step = 0; step <= 7; ++step) {
        PerResource<double> amounts{};
        amounts[r] = step == 0 ? 0 : std::ldexp(1, step);
        result.doses[r].push_back({amounts[r], beside(amounts, 1e3 * std::pow(3, step), runs)});
      }
    }
    return result;
  }
};

/// The second sentinel feels code too, as a real one does, so its reading alone would overstate the data.
Prediction predicted(const Subject& victim, const PerResource<double>& neighbour, double ns,
                     std::size_t runs = 2) {
  std::vector<Response> sentinels;
  std::vector<PointSummary> readings;
  for (const Subject& sentinel : {Subject{{2, 0, 0}, {8, 1, 1}}, Subject{{2, 2, 0}, {64, 64, 1}, 0.5},
                                  Subject{{0, 2, 0}, {1, 32, 1}}, Subject{{0, 0, 2}, {1, 1, 32}}}) {
    sentinels.push_back(sentinel.response(runs));
    readings.push_back(sentinel.beside(neighbour, ns, runs));
  }
  return predict(victim.response(runs), sentinels, readings);
}

TEST_CASE("a prediction recovers a neighbour's mix and the slowdown that it causes") {
  const Subject victim{{1, 0.5, 0.3}, {16, 16, 16}, 0.4};
  const PerResource<double> neighbour = {4, 32, 8};
  const Prediction prediction = predicted(victim, neighbour, 5e4);
  const double truth = victim.beside(neighbour, 5e4, 1).slowdown.value;
  CHECK(prediction.pressure.amounts == neighbour);
  CHECK(prediction.slowdown.value == Approx(truth).epsilon(0.02));
  CHECK(prediction.slowdown.low < truth);
  CHECK(prediction.slowdown.high > truth);
  CHECK(prediction.flags.empty());
  CHECK(predicted({{0, 0, 2}, {1, 1, 64}}, {32, 32, 0}, 5e4).slowdown.value == Approx(1).epsilon(0.02));
}

TEST_CASE("a neighbour that only takes time is predicted from the idle controls") {
  const Subject victim{{1, 1, 1}, {16, 16, 16}, 1};
  const Prediction prediction = predicted(victim, {}, 2e5);
  CHECK(prediction.slowdown.value == Approx(victim.beside({}, 2e5, 1).slowdown.value).epsilon(0.02));
  CHECK(prediction.flags == std::vector<std::string>{"waiting"});
}

TEST_CASE("a prediction says when it rests on too little") {
  const Subject victim{{1, 0, 0}, {16, 16, 16}};
  using Catch::Matchers::VectorContains;
  CHECK_THAT(predicted(victim, {4096, 0, 0}, 5e4).flags, VectorContains<std::string>("extrapolated"));
  CHECK_THAT(predicted(victim, {4, 0, 0}, 1e9).flags, VectorContains<std::string>("extrapolated"));
  CHECK(!predicted(victim, {4, 0, 0}, 5e4, 1).slowdown.has_interval());

  const std::vector<Response> twins(2, victim.response(2));
  const std::vector<PointSummary> at_odds = {victim.beside({}, 5e4, 2), victim.beside({64, 0, 0}, 5e4, 2)};
  CHECK_THAT(predict(twins[0], twins, at_odds).flags, VectorContains<std::string>("poor-fit"));
  CHECK(!predict({}, twins, at_odds).slowdown.known());
  CHECK(!predict(twins[0], twins, std::vector<PointSummary>(2)).slowdown.known());
}

}  // namespace
}  // namespace rib::test
