// Capacities with soft knees, and the machines that have them.
#include <algorithm>
#include <cmath>

#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/colour_count.hpp"
#include "machine/probe/search/knee.hpp"
#include "machine/probe/search/second_level.hpp"
#include "machine/probe/search/tlbs.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/simulated_machine.hpp"
#include "tests/simulator/truth.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

using probe::Capacity;

/// From cycles against counts.
probe::Knee knee_through(const std::vector<FillPoint>& points, std::size_t least, std::size_t most) {
  const auto cycles = [points](std::size_t count) { return value_at(points, static_cast<double>(count)); };
  return probe::Knee({cycles, least, most, 4, "pages"});
}

TEST_CASE("the curve measured on Emerald Rapids' second DTLB gives a range around its 2048 entries") {
  const Capacity found = knee_through({{1280, 12},
                                       {1536, 12.3},
                                       {1792, 13.2},
                                       {1920, 14.4},
                                       {2048, 17.1},
                                       {2304, 23.1},
                                       {2560, 30.5},
                                       {3072, 31.8},
                                       {4096, 38.6}},
                                      288, 5376)
                             .capacity();
  CHECK(found.low <= found.usable);
  CHECK((found.usable > 1536 && found.usable < 1920));
  CHECK(found.high > 2048);
  CHECK(found.high <= 2 * found.low);
}

TEST_CASE("the curve measured on Emerald Rapids' ITLB is exact") {
  const Capacity found =
      knee_through({{192, 0}, {240, 0.1}, {256, 0.6}, {288, 13.7}, {320, 21.3}, {512, 43.3}}, 16, 1024)
          .capacity();
  CHECK(found.is_exact());
  CHECK(found.usable == 256);
}

TEST_CASE("an edge between two capacities is not exact") {
  const Capacity found = knee_through({{250, 0}, {256, 40}}, 16, 1024).capacity();
  CHECK(found.low < 250);
  CHECK(found.high >= 256);
}

TEST_CASE("the edge of some sets, before that of the others, is not exact") {
  const Capacity found = knee_through({{112, 0}, {120, 20}, {128, 20}, {136, 40}}, 16, 1024).capacity();
  CHECK(found.low <= 112);
  CHECK(found.high >= 128);
}

TEST_CASE("a level line, a slope and a rise at the very end have no knee") {
  CHECK_THROWS_WITH(knee_through({{0, 10}}, 16, 1024), Says("no step"));
  CHECK_THROWS_WITH(knee_through({{0, 10}, {1024, 30}}, 16, 1024).range(), Says("too gradually"));
  CHECK_THROWS_WITH(knee_through({{896, 10}, {960, 30}}, 16, 1024), Says("near the end"));
}

TEST_CASE("ranges outvote a rare exact answer, and blurred attempts do not outvote a sharp knee") {
  const auto outcome = [](const std::vector<Capacity>& answers) {
    probe::CapacityBallot ballot;
    for (const Capacity& answer : std::span(answers).first(answers.size() - 1)) {
      CHECK_THROWS_AS(ballot.cast(answer), probe::Inconclusive);
    }
    return ballot.cast(answers.back());
  };
  const Capacity exact = Capacity::exactly(64);
  const Capacity soft{56, 48, 96};
  const Capacity steep{56, 48, 96, true};
  CHECK(outcome({exact, soft, soft, soft, {60, 60, 120}, soft, soft}).high == 96);
  CHECK(outcome({steep, steep, steep, steep, steep, exact, exact, exact}).is_exact());
  CHECK_THROWS_WITH(outcome({soft, soft, soft, {512, 512, 1024}}), Says("different answers"));
}

TEST_CASE("the share of evicted pages proves a power of two, and no other number of colours") {
  const auto tally = [](std::size_t colours, std::size_t pages) {
    return probe::ColourTally{3, pages, 3 * pages / colours};
  };
  CHECK(tally(32, 16'000).power_of_two() == 32U);
  CHECK(tally(32, 500).is_open());
  CHECK_FALSE(tally(32, 500).power_of_two());
  for (const std::size_t colours : {20U, 24U, 28U, 36U, 40U}) {
    CHECK_FALSE(tally(colours, 16'000).power_of_two());
    CHECK_FALSE(tally(colours, 16'000).is_open());
  }
  CHECK_FALSE(probe::ColourTally{3, 16'000, 0}.power_of_two());
}

TEST_CASE("an L3 does not pass for an L2 that is hardly larger than the L1d") {
  Design design = large_ways();
  design.l2 = {3072, 4, 12};
  design.timer_step_ns = 1;
  SimulatedMachine machine(design, 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  CHECK_THROWS_WITH(probe::find_second_level(observer, {4, 16'384}, 64), Says("overfill the L2"));
}

TEST_CASE("the ITLB of Emerald Rapids is found without the L1i") {
  Design quiet = emerald_rapids();
  quiet.neighbour.busy_share = 0;
  SimulatedMachine calm(quiet, 1);
  probe::Observer watcher(calm, probe::default_budget_ns, 1);
  const Capacity found = probe::find_itlb1_entries(watcher, probe::least_l1i_bytes, 64);
  CHECK(found.is_exact());
  CHECK(found.usable == 256);
}

TEST_CASE("the second ITLB does not pass for the first where a change of page hides that one") {
  Design design = small_server();
  design.itlb2 = {512, 8, 40};
  design.page_change_cycles = 10;
  design.predicted_share_of_tlb_miss = 0;
  SimulatedMachine machine(design, 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  CHECK_THROWS_WITH(probe::find_itlb1_entries(observer, probe::least_l1i_bytes, 64),
                    Says("however few the pages"));
}

TEST_CASE("random machines get no wrong answer, and nearly every quantity gets one") {
  std::size_t answered = 0;
  std::size_t ranges = 0;
  for (std::uint64_t seed = 3; seed <= 6; ++seed) {
    const Design design = random_design(seed);
    const Score found = score(design, geometry_of(design), probe_of(design, seed));
    CAPTURE(seed, found.undetermined);
    CHECK_THAT(found.wrong, Catch::Matchers::Equals(std::vector<std::string>()));
    answered += found.exact + found.ranges;
    ranges += found.ranges;
  }
  CHECK(answered >= 38);  // of 40
  CHECK(ranges > 0);
}

}  // namespace
}  // namespace rib::test
