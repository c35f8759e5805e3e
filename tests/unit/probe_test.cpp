#include <cmath>
#include <functional>
#include <rib/declaration.hpp>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "machine/probe/costs.hpp"
#include "machine/probe/document.hpp"
#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/detect.hpp"
#include "machine/probe/search/first_level.hpp"
#include "machine/probe/search/step.hpp"
#include "machine/probe/search/tlbs.hpp"
#include "machine/probe/search/walks.hpp"
#include "report/probe_report.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/simulated_machine.hpp"
#include "tests/simulator/truth.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

using probe::Property;
using probe::Result;

/// Checks that each value is exactly right or has a reason for its absence, and returns the absent ones.
std::vector<std::string> check_geometry(const Design& design, const Result& result) {
  const Score found = score(design, geometry_of(design), result);
  CHECK_THAT(found.wrong, Catch::Matchers::Equals(std::vector<std::string>()));
  CHECK(found.ranges == 0);
  return found.undetermined;
}

void check_cycles(const Result& result, const std::string& quantity, double truth, double tolerance = 0.03) {
  const Property& finding = *result.find(quantity);
  CAPTURE(quantity, finding.reason);
  CHECK(finding.cycles.value_or(0) == Approx(truth).epsilon(tolerance));
  CHECK(finding.measured.value_or(0) == Approx(finding.cycles.value_or(0) / result.core_ghz));
}

void check_everything(const Design& design, const Result& result) {
  const std::vector<std::string> undetermined = check_geometry(design, result);
  CAPTURE(undetermined);
  CHECK(undetermined.empty());
  check_cycles(result, "l1d_latency", design.l1d.cycles);
  check_cycles(result, "l2_latency", design.l2.cycles);
  check_cycles(result, "memory_latency", design.memory_cycles);
  // A TLB that evicts at random still hits now and then.
  const double tlb_tolerance = design.random_replacement ? 0.1 : 0.03;
  check_cycles(result, "dtlb1_miss", design.dtlb1.cycles, tlb_tolerance);
  check_cycles(result, "dtlb2_miss", design.dtlb2.cycles, tlb_tolerance);
  const Property& usable = *result.find("l3_usable");
  if (design.l3.entries == 0) {
    CHECK_THAT(usable.reason, Says("no L3"));
    CHECK_THAT(result.find("l3_latency")->reason, Says("no L3"));
    return;
  }
  check_cycles(result, "l3_latency", design.l3.cycles, 0.06);
  const auto l3_bytes = static_cast<double>(design.l3.entries * design.line_bytes);
  CHECK(usable.is_range);
  CHECK(usable.low.value() <= l3_bytes);
  CHECK(usable.high.value() >= l3_bytes);
  CHECK(usable.high.value() <= 3 * usable.low.value());
}

TEST_CASE("the probe finds every quantity of machines that we do not have") {
  const int index = GENERATE(0, 1, 2, 3);
  CAPTURE(index);
  const Design design =
      std::array{small_server, odd_sizes, large_pages, large_ways}[static_cast<std::size_t>(index)]();
  const Result result = probe_of(design, 1);
  check_everything(design, result);
  CHECK(result.curves.size() == 5);
}

TEST_CASE("the probe waits for the pauses of a busy neighbour") {
  Design design = small_server();
  design.neighbour.busy_share = 0.7;
  const Result result = probe_of(design, GENERATE(1U, 2U));
  check_everything(design, result);
  CHECK(result.quiet_share < 0.5);
}

TEST_CASE("a neighbour that never pauses leaves values undetermined, and none wrong") {
  Design design = small_server();
  // Fully associative, the neighbour's 8 pages would leave a plausible 56.
  design.dtlb1.ways = GENERATE(4U, 64U);
  design.neighbour = {.busy_share = 1, .accesses_a_cycle = GENERATE(0.003, 0.1)};
  const Result result = probe_of(design, 1, 0.5e9);
  const Score found = score(design, geometry_of(design), result);
  CHECK_THAT(found.wrong, Catch::Matchers::Equals(std::vector<std::string>()));
  CHECK_FALSE(found.undetermined.empty());

  CHECK(result.duration_ns < 1e9);  // the curves are completed after the budget
}

TEST_CASE("sets that have lost a way to other code do not decide the ways of the L1i") {
  Design design = small_server();
  design.stray_lines = 20;
  SimulatedMachine machine(design, 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  int refused_for_it = 0;
  for (int attempt = 0; attempt < 12; ++attempt) {
    try {
      const probe::CacheShape shape = probe::find_first_level(observer, probe::Walk::Kind::stalled_jumps);
      CHECK(shape.ways == design.l1i.ways);
    } catch (const probe::Inconclusive& error) {
      refused_for_it +=
          std::string_view(error.what()) == "one set holds 7 lines, and another holds more" ? 1 : 0;
    }
  }
  CHECK(refused_for_it > 0);
}

/// For a dozen checks something delays the additions, by varying amounts, and leaves the NOPs alone.
class DelayedAdditions : public SimulatedMachine {
 public:
  using SimulatedMachine::SimulatedMachine;

  probe::Pace pace() override {
    const probe::Pace pace = SimulatedMachine::pace();
    ++checks_;
    const double delay = checks_ >= 3000 && checks_ < 3012 ? 2 + checks_ % 3 : 1;
    return {delay * pace.cycle_ns, delay * pace.nops_per_cycle};
  }

 private:
  int checks_ = 0;
};

TEST_CASE("a burst of paces that only look fast does not end the probe's quiet") {
  DelayedAdditions machine(small_server(), 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  check_everything(small_server(), probe::detect(observer));
}

/// A small server on which each prepared walk is slower by the factor that `slowdown` gives for it.
class Distorted : public SimulatedMachine {
 public:
  explicit Distorted(std::function<double(const probe::Walk&)> slowdown)
      : SimulatedMachine(small_server(), 1), slowdown_(std::move(slowdown)) {}

  std::unique_ptr<probe::TimedLoop> prepare(const probe::Walk& walk) override {
    return std::make_unique<Slower>(SimulatedMachine::prepare(walk), slowdown_(walk));
  }

 private:
  struct Slower : probe::TimedLoop {
    Slower(std::unique_ptr<probe::TimedLoop> trial, double by) : plain(std::move(trial)), factor(by) {}
    double ns_per_step(std::size_t steps) override { return factor * plain->ns_per_step(steps); }
    std::unique_ptr<probe::TimedLoop> plain;
    double factor;
  };

  std::function<double(const probe::Walk&)> slowdown_;
};

TEST_CASE("a disturbance that lasts through one timing of a latency does not decide it") {
  int l1d_walks = 0;
  // The L1d is timed with 16 loads within a page.
  Distorted machine([&](const probe::Walk& walk) {
    const auto [first, last] = std::ranges::minmax(walk.offsets);
    const bool times_l1d =
        walk.kind == probe::Walk::Kind::loads && walk.offsets.size() == 16 && last - first < 4096;
    return times_l1d && ++l1d_walks <= 70 ? 1.08 : 1;
  });
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  check_cycles(probe::detect(observer), "l1d_latency", 4, 0.01);
  CHECK(l1d_walks > 70);
}

TEST_CASE("entries that linger in the second DTLB make a step too low to be its end") {
  Distorted machine([](const probe::Walk& walk) {
    return 1 + std::clamp((static_cast<double>(walk.offsets.size()) - 1024) / 400, 0.0, 0.18);
  });
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  const probe::Capacity found = probe::find_dtlb2_entries(observer, {8, 4096}, probe::Capacity::exactly(64));
  CHECK(found.is_exact());
  CHECK(found.usable == small_server().dtlb2.entries);
}

TEST_CASE("the L1i is found although most copies of the code that just fills a set run slowly") {
  int copies = 0;
  Distorted machine(
      [&](const probe::Walk& walk) { return walk.offsets.size() == 8 && ++copies % 3 != 0 ? 1.2 : 1; });
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  CHECK(probe::find_first_level(observer, probe::Walk::Kind::stalled_jumps).bytes() == 32 * KiB);
}

TEST_CASE("heavy noise gives no wrong value") {
  Design design = small_server();
  design.jitter = GENERATE(0.01, 0.03);
  design.interrupts_a_ns = 2e-5;
  design.neighbour = {.busy_share = 0.3, .spell_ns = 50e3};  // shorter than a window
  const std::vector<std::string> undetermined = check_geometry(design, probe_of(design, 1, 3e9));
  // At 3% the noise is larger than some of the steps, and giving up is right.
  if (design.jitter < 0.02) CHECK(undetermined.size() < geometry_of(design).size());
}

TEST_CASE("a short budget ends the probe, and the reason names the remedy") {
  const Result result = probe_of(small_server(), 1, 25e6);
  CHECK_THAT(result.find("l1d_size")->reason, Says("--budget"));
  CHECK(result.find("l2_latency")->reason == "needs l1d_size");
  CHECK_FALSE(result.curves.empty());
}

TEST_CASE("what the system refuses costs only the quantities that need it") {
  Design design = small_server();
  design.memory_bytes = 1 * MiB;
  design.forbids_code = true;
  const Result result = probe_of(design, 1);
  CHECK(check_geometry(design, result).size() == 5);
  for (const char* quantity : {"l2_size", "l3_usable"})
    CHECK_THAT(result.find(quantity)->reason, Says("memory"));
  for (const char* quantity : {"l1i_ways", "itlb1_entries"}) {
    CHECK_THAT(result.find(quantity)->reason, Says("generated code"));
  }
  check_cycles(result, "l2_latency", design.l2.cycles);
  CHECK(result.duration_ns < 2e9);
}

TEST_CASE("costs are measured at the sizes found, and one that fails leaves the others") {
  SimulatedMachine machine(large_pages(), 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  Result result = probe::detect(observer);
  std::vector<std::uint64_t> streamed;
  probe::add_costs(result, observer, [&](const probe::CostSource& source) -> std::function<double()> {
    if (source.workload == "core-to-core") throw std::runtime_error("one core");
    if (source.workload == "stream")
      streamed.push_back(std::get<std::uint64_t>(source.parameters.at("size")));
    if (source.workload == "data-chain" && std::get<std::uint64_t>(source.parameters.at("lanes")) == 1)
      return [] { return 180.0; };
    return [ns = source.figure == "switch_ns" ? -1.0 : 4.0] { return ns; };
  });
  CHECK(streamed == std::vector{32 * KiB, 32 * KiB, 1 * MiB, 1 * MiB, 256 * MiB, 256 * MiB});
  CHECK(result.find("l2_write_bandwidth")->measured == 0.25);
  CHECK(result.find("l3_read_bandwidth")->reason == "needs l3_usable");
  CHECK(result.find("memory_parallelism")->measured == 180.0 / 4);
  CHECK(result.find("core_to_core")->reason == "one core");
  CHECK(result.find("system_call")->cycles == 4 * result.core_ghz);
  CHECK_FALSE(result.find("context_switch")->measured);
}

/// Others leave it 40 MiB of the last cache at first, then 16, and then 6.
class Crowded : public SimulatedMachine {
 public:
  using SimulatedMachine::SimulatedMachine;

  probe::Revisit revisit(std::uint64_t bytes) override {
    if (bytes < std::exchange(last_bytes_, bytes)) ++reading_;
    return {bytes <= std::array{40 * MiB, 16 * MiB, 6 * MiB}.at(reading_) ? 15.0 : 100.0, 100};
  }

 private:
  std::uint64_t last_bytes_ = 0;
  std::size_t reading_ = 0;
};

TEST_CASE("what changes while the probe runs is given as a range over that time") {
  Crowded machine(small_server(), 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  Result result = probe::detect(observer);
  bool has_moved = false;
  probe::add_costs(result, observer, [&](const probe::CostSource& source) -> std::function<double()> {
    has_moved |= source.workload == "system-call";
    return [ns = has_moved ? 213.0 : 49.0] { return ns; };
  });
  CHECK(*result.find("l3_usable") ==
        Property{"l3_usable", "bytes", 20 * MiB, 4 * MiB, 64 * MiB, {}, {}, "", true});
  CHECK(*result.find("core_to_core") ==
        Property{"core_to_core", "ns", 49, 49, 213, 49 * result.core_ghz, {}, "", true});
}

TEST_CASE("a stored probe is drawn with the steps that were found, and no others") {
  Design design = small_server();
  design.forbids_code = true;
  const Result result = probe_of(design, 1);
  const ProbeRecord record{.document = probe::to_document(result)};
  std::vector<std::string> marks;
  for (const Chart& chart : probe_charts(latest_probes({record}))) {
    for (const Chart::Mark& mark : chart.marks) marks.push_back(chart.name + " " + mark.label);
  }
  CHECK(marks == std::vector<std::string>{"probe-size L1d 32 KiB", "probe-size L2 256 KiB",
                                          "probe-size usable L3 2 MiB to 4 MiB", "probe-pages DTLB 1: 64",
                                          "probe-pages DTLB 2: 1536"});
  CHECK(readable_probes(latest_probes({record})).rows.at(1).at(1) == Cell("32 KiB"));
}

TEST_CASE("capacities are not only powers of two") {
  std::vector<std::size_t> capacities = {1};
  while (capacities.back() < 4096) capacities.push_back(probe::next_capacity(capacities.back()));
  for (const std::size_t count : {3U, 10U, 12U, 20U, 44U, 72U, 96U, 160U, 1280U, 1536U, 3072U}) {
    CHECK(std::ranges::count(capacities, count) == 1);
  }
  CHECK(std::ranges::count(capacities, 63) == 0);
}

TEST_CASE("a step that the scan missed does not let the next pass for it") {
  SimulatedMachine machine(small_server(), 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  bool disturbed = false;
  // The first look at 72 pages is as fast as 64, and later ones as slow as 80. So the time seems level on
  // both sides of the first DTLB's end.
  const auto walk = [&](std::size_t pages) {
    if (pages == 72) pages = std::exchange(disturbed, true) ? 80 : 64;
    return probe::aliased_pages(observer, pages, 8);
  };
  CHECK_THROWS_WITH(probe::find_step(observer, {.walk = walk, .least = 32, .most = 3000, .places = "pages"}),
                    Says("1536 pages is not the first"));
}

TEST_CASE("one slow look at a full structure does not hide its step") {
  SimulatedMachine machine(small_server(), 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  bool disturbed = false;
  const auto walk = [&](std::size_t pages) {
    return probe::aliased_pages(observer, pages == 64 && !std::exchange(disturbed, true) ? 80 : pages, 8);
  };
  CHECK(probe::find_step(observer, {.walk = walk, .least = 32, .most = 3000, .places = "pages"}) == 64);
}

TEST_CASE("one dissenting vote takes three more to outweigh") {
  probe::Ballot<int> ballot(2);
  for (const int answer : {8, 7, 8, 8, 8}) CHECK_THROWS_AS(ballot.cast(answer), probe::Inconclusive);
  CHECK(ballot.cast(8) == 8);
}

TEST_CASE("two objections take one more vote") {
  probe::Ballot<int> ballot(2);
  for (const int answer : {9, 9, 7, 7}) ballot.object_to(answer);
  for (int vote = 0; vote < 2; ++vote) CHECK_THROWS_AS(ballot.cast(9), probe::Inconclusive);
  CHECK(ballot.cast(9) == 9);
}

TEST_CASE("a document from before there were ranges has none") {
  const Result result =
      probe::from_document(R"({"format": 1, "duration_ns": 1, "quiet_share": 1, "core_ghz": 3,
      "curves": [], "findings": [{"quantity": "l3_usable", "unit": "bytes", "measured": 4, "low": 3, "high": 6,
      "cycles": null, "declared": null, "reason": ""}]})");
  CHECK(result.findings == std::vector<Property>{{"l3_usable", "bytes", 4, 3, 6}});
}

TEST_CASE("a probe survives its document") {
  const Result result{{{"l2_latency", "ns", 4.1, 4, 4.25, 12.3},
                       {"l2_size", "bytes", {}, {}, {}, {}, 524288, "\"why\""},
                       {"btb_entries", "entries", 5, 4, 8, {}, {}, "", true}},
                      {{"data_size", {{4096, 4.01}, {8192, 4}}}},
                      1.5e9,
                      0.75,
                      3.1};
  CHECK(probe::from_document(probe::to_document(result)) == result);
  CHECK_THROWS_AS(probe::from_document("{}"), InputError);
  CHECK_THROWS_WITH(probe::from_document(R"({"format": 2})"), Says("newer"));
}

}  // namespace
}  // namespace rib::test
