// Prediction against a simulated core, whose caches know nothing of the predictor's arithmetic.

#include "study/predict/prediction.hpp"

#include <random>

#include "base/text.hpp"
#include "stats/bias.hpp"
#include "study/predict/commands.hpp"
#include "study/predict/pipeline.hpp"
#include "study/predict/stored.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// How many entries of each of the core's stores some code uses.
struct Demand {
  std::size_t data = 0;
  std::size_t code = 0;
  std::size_t pages = 0;
  std::size_t history = 0;
};

/// Set-associative, with a hashed index. It evicts the one that was used longest ago.
class SimulatedStore {
 public:
  SimulatedStore(std::size_t sets, std::size_t ways) : sets_(sets), ways_(ways) {}

  /// Uses the first `count` entries of an owner, and returns how many were not there.
  double misses(std::uint64_t owner, std::size_t count) {
    std::mt19937_64 keys(owner);
    double missed = 0;
    for (; count > 0; --count) {
      const std::uint64_t key = keys();
      std::vector<std::uint64_t>& set = sets_[key % sets_.size()];
      missed += std::erase(set, key) == 0 ? 1 : 0;
      set.push_back(key);
      if (set.size() > ways_) set.erase(set.begin());
    }
    return missed;
  }

 private:
  std::vector<std::vector<std::uint64_t>> sets_;
  std::size_t ways_;
};

double simulated_slowdown(const Demand& victim, const Demand& neighbour, bool shares_code = false) {
  SimulatedStore data(64, 4), code(64, 4), pages(16, 4), history(256, 2);
  const auto cycles = [&](const Demand& one, std::uint64_t owner) {
    return 100 + 4 * static_cast<double>(one.data + one.code + one.pages + one.history) +
           10 * data.misses(owner, one.data) + 8 * code.misses(shares_code ? 1 : owner, one.code) +
           7 * pages.misses(owner, one.pages) + 15 * history.misses(owner, one.history);
  };
  cycles(victim, 1);
  const double warm = cycles(victim, 1);
  cycles(neighbour, 2);
  return cycles(victim, 1) / warm;
}

Disturbance simulated_disturbance(const Demand& neighbour) {
  const std::map<std::string_view, Demand> holds = {
      {"near_data", {.data = 160}},      {"small_data", {.data = 50}}, {"near_code", {.code = 160}},
      {"small_code", {.code = 40}},      {"near_tlb", {.pages = 32}},  {"history", {.history = 250}},
      {"short_history", {.history = 60}}};
  Disturbance disturbance{.ns = 1000};
  for (std::size_t g = 0; g < guards.size(); ++g) {
    if (holds.contains(guards[g].phase))
      disturbance.losses[g] = simulated_slowdown(holds.at(guards[g].phase), neighbour) - 1;
  }
  return disturbance;
}

Demand random_demand(std::mt19937_64& random, std::size_t scale) {
  const auto up_to = [&](std::size_t most) { return random() % 3 == 0 ? 0 : random() % (most * scale); };
  return {up_to(160), up_to(160), up_to(32), up_to(250)};
}

VictimModel simulated_model(const Demand& victim) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  std::vector<Observation> observations(36);
  for (Observation& observation : observations) {
    const Demand yardstick = random_demand(random, 3);
    observation = {simulated_disturbance(yardstick), simulated_slowdown(victim, yardstick) * noise(random)};
  }
  return learn_model(observations);
}

TEST_CASE("predictions on a simulated core are close, and their intervals hold the truth") {
  std::mt19937_64 random(2);
  std::vector<double> errors;
  std::vector<double> slowdowns;
  int covered = 0;
  for (int v = 0; v < 4; ++v) {
    const Demand victim = random_demand(random, 1);
    const VictimModel model = simulated_model(victim);
    for (int n = 0; n < 10; ++n) {
      const Demand neighbour = random_demand(random, 2);
      const double truth = slowdowns.emplace_back(simulated_slowdown(victim, neighbour));
      const Estimate predicted = predict(model, simulated_disturbance(neighbour), 0).slowdown;
      errors.push_back(std::abs(predicted.value / truth - 1));
      covered += predicted.low <= truth && truth <= predicted.high ? 1 : 0;
    }
  }
  CHECK(median(slowdowns) > 1.2);
  CHECK(median(errors) < 0.03);
  CHECK(covered >= 34);
}

TEST_CASE("a prediction names the planted resource, and none where nothing is shared") {
  const VictimModel model = simulated_model({100, 100, 24, 150});
  const auto beside = [&](const Demand& neighbour) {
    return predict(model, simulated_disturbance(neighbour), 0);
  };
  CHECK(beside({.data = 300}).resource == "data");
  CHECK(beside({.code = 300}).resource == "code");
  CHECK(beside({.history = 600}).resource == "branches");
  const Prediction harmless =
      predict(simulated_model({.data = 100}), simulated_disturbance({.code = 300}), 0);
  CHECK(harmless.slowdown.value == Approx(1).margin(0.02));
  CHECK(harmless.resource.empty());
  CHECK(harmless.flags.empty());
}

TEST_CASE("code that the neighbour runs too is not counted as lost") {
  const Demand victim{.data = 60, .code = 120};
  const Demand neighbour{.data = 250, .code = 200};
  const double shared = shared_code_of({.code_lines = {1, 2}}, {.code_lines = {1, 2, 3}});
  const Prediction prediction = predict(simulated_model(victim), simulated_disturbance(neighbour), shared);
  const double truth = simulated_slowdown(victim, neighbour, true);
  CHECK(std::abs(prediction.slowdown.value - truth) <
        std::abs(simulated_slowdown(victim, neighbour) - truth));
  CHECK(prediction.slowdown.low < truth);
  CHECK(prediction.slowdown.high > truth);
  CHECK(std::ranges::count(prediction.flags, "shared-code") == 1);
  CHECK(shared_code_of({.code_lines = {1, 2, 5, 6}}, {.code_lines = {2, 3}}) == 0.25);
  CHECK(shared_code_of({.code_lines = {1}, .generated_lines = 99}, {.code_lines = {1}}) == 0.01);
}

TEST_CASE("a prediction says when it rests on too little, or on waiting") {
  const Demand victim{100, 100, 24, 150};
  VictimModel model = simulated_model(victim);
  Disturbance neighbour = simulated_disturbance({.data = 300});
  const auto flags = [&] { return predict(model, neighbour, 0).flags; };
  using Flags = std::vector<std::string>;
  CHECK(flags().empty());
  model.observations.push_back({neighbour, simulated_slowdown(victim, {.data = 300}), true});
  CHECK(flags() == Flags{"waiting"});
  model.observations.pop_back();
  std::vector<Observation> erratic = model.observations;
  for (std::size_t i = 0; i < erratic.size(); i += 2) erratic[i].slowdown *= 2;
  CHECK(predict(learn_model(erratic), neighbour, 0).flags == Flags{"poor-fit"});
  neighbour.ns = 1e9;
  CHECK(flags() == Flags{"extrapolated"});
  model.is_from_one_run = true;
  CHECK(!predict(model, neighbour, 0).slowdown.has_interval());
  CHECK(!predict({}, neighbour, 0).slowdown.known());
}

TEST_CASE("stored workloads are paired only on their own machine, and the latest measurement counts") {
  const VictimModel model = simulated_model({.data = 100});
  const auto stored = [&](const std::string& machine, const std::string& name, std::uint64_t key,
                          std::size_t data) {
    AnswerRecord answer{.machine = {machine}};
    Disturbance disturbance = simulated_disturbance({.data = data});
    disturbance.errors.fill(unknown);
    answer.attachments[prediction::portraits_attachment] =
        encode_portraits({{.name = name, .key = key, .as_victim = {model}, .as_neighbour = {disturbance}}});
    return answer;
  };
  const std::vector answers = {stored("here", "a", 1, 400), stored("here", "a", 2, 400),
                               stored("there", "b", 3, 400), stored("here", "a", 1, 0)};
  const auto [pairs, notes] = prediction::pairs_in(answers);
  REQUIRE(pairs.size() == 5);
  CHECK(pairs[0].prediction.slowdown.value == 1);
  CHECK(pairs[1].victim + " beside " + pairs[1].neighbour == "a beside a #2");
  CHECK(pairs[1].prediction.slowdown.value > 1.5);
  CHECK(pairs[4].machine + pairs[4].victim + pairs[4].neighbour == "therebb");
  CHECK_THAT(notes.at(0), Says("here, there"));
}

TEST_CASE("a portrait from before warm times were kept gives none") {
  const std::string text = encode_portraits({{.warm_ns = 5}});
  CHECK(decode_portraits(text).at(0).warm_ns == 5);
  CHECK(std::isnan(decode_portraits(replace_all(text, "warm_ns", "unused")).at(0).warm_ns));
}

TEST_CASE("a quarter of the pairs removes a planted bias, and does no harm where there is none") {
  const double planted = GENERATE(0.0, 0.15);
  std::mt19937_64 random(3);
  std::normal_distribution<double> noise(0, 0.02);
  std::vector<Inference> all;
  std::vector<double> truths;
  for (std::size_t v = 0; v < 16; ++v) {
    for (std::size_t n = 0; n < 16; ++n) {
      const double inferred = 1.5 + static_cast<double>(random() % 100) / 100;
      truths.push_back(inferred * std::exp(planted * (v % 2 == 0 ? 0.5 : 1.5) + noise(random)));
      all.push_back(
          {v, n, {inferred, inferred / 2, inferred * 2}, (16 + n - v) % 16 < 4 ? truths.back() : unknown});
    }
  }
  remove_bias(all);
  std::vector<double> errors;
  std::vector<double> sizes;
  int covered = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    sizes.push_back(std::abs(errors.emplace_back(std::log(all[i].slowdown.value / truths[i]))));
    covered += all[i].slowdown.low < truths[i] && truths[i] < all[i].slowdown.high ? 1 : 0;
    CHECK(all[i].slowdown.high < 1.2 * all[i].slowdown.value);
  }
  CHECK(spread_of(errors).mean == Approx(0).margin(0.01));
  CHECK(median(sizes) < (planted > 0 ? 0.04 : 0.02));
  CHECK(covered > 0.85 * 256);
}

TEST_CASE("no pair is corrected by its own measurement") {
  std::vector<Inference> all = {{0, 0, {2, 1, 3}, 2.5}, {0, 1, {2, 1, 3}}};
  remove_bias(all);
  CHECK(all[0].slowdown.value == 2);
  CHECK(all[1].slowdown.value > 2.1);
  CHECK(all[1].slowdown.high == Approx(1.5 * all[1].slowdown.value));  // one pair gives no new interval
}

TEST_CASE("a measured pair takes the place of an inferred one, also if it was measured by itself") {
  prediction::Gallery gallery;
  gallery.add({.name = "a", .as_victim = {simulated_model({.data = 100})}});
  gallery.add({.name = "b", .as_neighbour = {simulated_disturbance({.data = 400})}});
  const auto only_pair = [&](bool validates) { return gallery.pairs("here", validates).at({0, "", 1}); };
  const double inferred = only_pair(false).prediction.slowdown.value;
  CHECK(!only_pair(false).is_measured);
  for (const double slowdown : {8.0, 9.0})
    gallery.add(
        decode_portraits(encode_portraits({{.name = "a", .measured = {{"", "b", 0, {slowdown}}}}})).at(0));
  CHECK(only_pair(false).is_measured);
  CHECK(only_pair(false).prediction.slowdown.value == 9);
  CHECK(only_pair(false).prediction.resource.empty());
  CHECK(only_pair(true).prediction.slowdown.value == inferred);
  CHECK(only_pair(true).measured.value == 9);
}

TEST_CASE("a pipeline's answer names the smallest batch that surely wins back most of the loss") {
  const auto words = [](std::array<double, 3> slowdowns, double reach) {
    std::vector<prediction::BatchTimes> batches;
    batches.reserve(slowdowns.size());
    for (const double value : slowdowns) {
      batches.push_back({batches.empty() ? 1 : 8 * batches.back().batch,
                         {{"parse", 500, {1}},
                          {"pack", 500, {2 * value - 1}},
                          {"total", 1000, {value, value - reach, value + reach}}}});
    }
    return join(prediction::describe_pipeline(batches), " ");
  };
  CHECK_THAT(words({1.2, 1.05, 1.02}, 0.01),
             Says("takes 1.20 us") && Says("pack loses most: 200 ns") &&
                 Says("Batches of 8 win back most of the loss: 75%. Batches of 64 win back 90%."));
  CHECK_THAT(words({1.2, 1.15, 1.02}, 0.01), Says("Batches of 64 win back most"));
  CHECK_THAT(words({1.2, 1.05, 1.02}, 0.15), Says("No batch"));
  CHECK_THAT(words({1.01, 1, 1}, 0.005), Says("little to win back") && !Says("win back most"));
  CHECK_THAT(words({1.1, 1, 1}, 0.2), Says("do not show"));
}

TEST_CASE("two programs are said to get along only if the intervals show it") {
  const auto verdict = [](Estimate wall) {
    std::vector<prediction::Pair> pairs(
        4, {.victim = "a", .prediction = {{1}}, .wall_slowdown = {1, 0.99, 1.01}});
    pairs[3].victim = "b";
    pairs[3].wall_slowdown = wall;
    return prediction::describe_programs(pairs).back();
  };
  CHECK_THAT(verdict({1.02, 1, 1.035}), Says("can share") && Says("over 4% longer"));
  CHECK_THAT(verdict({1.3, 1.2, 1.4}), Says("'b' then takes 30% longer"));
  CHECK_THAT(verdict({1.02, 0.9, 1.195}), Says("may still take up to 20%"));
}

}  // namespace
}  // namespace rib::test
