// The studies' own decisions, on machines and curves whose truth is known.

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "machine/conditions/conditions.hpp"
#include "stats/compare.hpp"
#include "study/sensitivity/ladder.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// A core with 32 KiB and then `l2_bytes` of its own, which keep the latest lines, before a shared cache that
/// replaces lines at random. A line that was used several times is `loyalty` times as safe there.
struct SimulatedCanary : Canary {
  SimulatedCanary(double own, double shared, double favour = 1)
      : l2_bytes(own), l3_bytes(shared), loyalty(favour) {}

  [[nodiscard]] double from_memory(double bytes, double safety) const {
    return bytes <= l2_bytes ? 0 : 1 - std::exp(-(bytes - l2_bytes) / (l3_bytes * safety + 1));
  }
  Reading after(const Trashing& trashing, int passes) override {
    const auto bytes = static_cast<double>(trashing.data_bytes + trashing.code_bytes);
    most_trashed = std::max(most_trashed, bytes);
    const double ns =
        bytes <= l2_bytes ? 4 : std::lerp(15.0, 100.0, from_memory(bytes, passes > 1 ? loyalty : 1));
    const double disturbance = trashing.data_bytes == disturbed_bytes ? 100 : 0;
    return {{ns + disturbance, ns}, {100, 100}};
  }

  double l2_bytes;
  double l3_bytes;
  double loyalty;
  std::uint64_t disturbed_bytes = 0;
  double most_trashed = 0;
};

TEST_CASE("the conditions follow from the caches that are observed") {
  const double l2 = GENERATE(256.0 * KiB, 1280.0 * KiB, 2.0 * MiB);
  const double l3 = GENERATE(24.0 * MiB, 60.0 * MiB);
  const double loyalty = GENERATE(1.0, 3.0);
  CAPTURE(l2, l3, loyalty);
  SimulatedCanary canary(l2, l3, loyalty);
  const Conditions found = find_conditions(canary, 4 * GiB);
  CHECK(static_cast<double>(found.llc_bytes) == Approx(0.55 * l3).epsilon(0.3));
  CHECK(static_cast<double>(found.core_bytes) >= 2 * l2);
  CHECK(canary.from_memory(1.5 * static_cast<double>(found.core_bytes), loyalty) < 0.4);
  CHECK(canary.from_memory(static_cast<double>(found.cold_bytes), loyalty) > 0.98);
  CHECK(canary.most_trashed < 12 * l3 * loyalty);
}

TEST_CASE("one disturbed reading does not shrink the LLC, and a machine without a shared cache has one too") {
  SimulatedCanary calm(512 * KiB, 24 * MiB);
  SimulatedCanary disturbed = calm;
  disturbed.disturbed_bytes = 4 * MiB;
  CHECK(find_conditions(disturbed, GiB).llc_bytes == find_conditions(calm, GiB).llc_bytes);

  SimulatedCanary small(1 * MiB, 0);
  const Conditions found = find_conditions(small, GiB);
  CHECK(static_cast<double>(found.llc_bytes) == Approx(1.25 * MiB).epsilon(0.21));
  CHECK(found.core_bytes < found.llc_bytes);
  CHECK(found.cold_bytes >= 2 * MiB);
}

/// The amounts that are measured until nothing is left to add.
std::vector<std::uint64_t> ladder_of(
    const std::function<double(double)>& slowdown_at, double ceiling = 0,
    const std::function<double(double)>& idle_at = [](double) { return 1; }) {
  const Reach reach{8, 1024, 65536};
  const std::vector<std::uint64_t> first = reach.first_amounts(8);
  std::set<std::uint64_t> amounts(first.begin(), first.end());
  for (std::size_t before = 0; std::exchange(before, amounts.size()) != amounts.size();) {
    std::vector<Rung> rungs;
    for (const std::uint64_t whole : amounts) {
      const auto amount = static_cast<double>(whole);
      const double slowdown = slowdown_at(amount);
      rungs.push_back(
          {amount,
           {.slowdown = {slowdown, slowdown - 0.02, slowdown + 0.02}, .idle_slowdown = {idle_at(amount)}}});
    }
    for (const std::uint64_t amount : amounts_to_add(rungs, reach, ceiling)) amounts.insert(amount);
  }
  return {amounts.begin(), amounts.end()};
}

TEST_CASE("a ladder is refined where its curve bends, and ends where it is flat") {
  using Amounts = std::vector<std::uint64_t>;
  const auto step_at = [](double knee) { return [=](double amount) { return amount > knee ? 2.0 : 1.0; }; };
  CHECK(ladder_of([](double) { return 1; }) == Amounts{0, 8, 64, 512, 1024});
  CHECK(ladder_of(step_at(200)) == Amounts{0, 8, 64, 128, 256, 512, 1024});
  CHECK(ladder_of(step_at(600)) == Amounts{0, 8, 64, 512, 1024, 4096});
  // Flat at first, but known to reach 2.
  CHECK(ladder_of(step_at(10'000), 2) == Amounts{0, 8, 64, 512, 1024, 4096, 8192, 16384, 65536});
  // Waiting as long does the same, so there is no bend to find.
  CHECK(ladder_of(step_at(200), 0, step_at(200)) == Amounts{0, 8, 64, 512, 1024});
}

TEST_CASE("a limit on the trashing bounds every trasher") {
  const PerResource<Reach> reaches = reaches_for({10 * MiB, MiB, 128 * MiB}, 4096, 16 * MiB);
  CHECK(reaches[data_resource].most == 16 * MiB);
  CHECK(reaches[code_resource].most == 16 * MiB);
  CHECK(reaches[tlb_resource].most == 4096);
  CHECK(reaches[tlb_resource].first_amounts(8).back() == 4096);
}

Results results_with(double ns, double mean_ns) {
  PointSummary row{.phase = "main", .status = "ok"};
  for (const double noise : {0.999, 1.001, 1.0, 0.998, 1.002})
    row.runs.push_back(
        {.ns = ns * noise, .mean_ns = mean_ns * noise, .circumstances = {.core_ghz = 3, .nops_per_ns = 10}});
  combine_runs(row, 0);
  return {{{{.name = "E"}, {row}}}};
}

TEST_CASE("a gate fails on a mean that surely grew, and never on a row that is called the same") {
  const Results before = results_with(1000, 1000);
  const auto judged = [&](const Results& after, double allowed) {
    const Comparison comparison = compare(before, after, {.fail_above = allowed});
    return fmt::format("{}, {}", comparison.rows.at(0).judgement.verdict, name_of(comparison.gate()));
  };
  CHECK(judged(results_with(1000, 1000), 0.05) == "same, passed");
  CHECK(judged(results_with(1000, 20'000), 0.05) == "slower, failed");
  CHECK(judged(results_with(1030, 1030), 0.05) == "slower, passed");
  CHECK(judged(results_with(1030, 1030), 0.02) == "slower, failed");
  CHECK(judged(results_with(1030, 1030), 0.03) == "slower, open");
  CHECK(judged(results_with(1200, 1200), 0.25) == "slower, passed");
  CHECK(compare(before, {}, {.fail_above = 0.05}).gate() == Gate::open);
}

TEST_CASE("a command line is parsed without running the command") {
  const Arguments arguments(sensitivity_command(),
                            {"fft", "--set", "size=1K", "--set=method=simple", "--awake"});
  CHECK(arguments.operands() == std::vector<std::string>{"fft"});
  CHECK(arguments.all("set").size() == 2);
  CHECK(arguments.has("awake"));
  CHECK_THROWS_WITH(Arguments(sensitivity_command(), {"fft", "--awak"}), Says("did you mean '--awake'?"));
}

}  // namespace
}  // namespace rib::test
