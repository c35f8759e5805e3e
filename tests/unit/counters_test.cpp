// What needs a PMU runs in the emulated guest: tests/aarch64.

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include <cmath>
#include <rib/meter.hpp>

#include "base/text.hpp"
#include "counters/pmu.hpp"
#include "counters/test_count.hpp"
#include "counters/topdown.hpp"
#include "counters/user_read.hpp"
#include "stats/counts.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/made_up_system.hpp"

namespace rib::counters {
namespace {

using namespace test::made_up;

TEST_CASE("an event is found however it is typed, in the scope that its suffix gives") {
  for (const char* name :
       {"page-faults", " Page Faults ", "PAGE_FAULTS", "perf::PAGE-FAULTS", "page-faults:U"}) {
    const Event event = find_event(name);
    CHECK(event.parts == std::vector<Encoding>{{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}});
    CHECK(event.scope == Scope::user);
  }
  CHECK(find_event("cycles:k").scope == Scope::kernel);
  CHECK(find_event("page-faults:u:k").scope == Scope::both);
  CHECK(find_event("cycles:uk").scope == Scope::both);
  CHECK(find_event("dtlb-store-misses").parts == std::vector<Encoding>{{PERF_TYPE_HW_CACHE, 0x10103}});
  CHECK(find_event("r01A4").parts == std::vector<Encoding>{{PERF_TYPE_RAW, 0x1a4}});
  CHECK(find_event("papi_tot_ins").quantity == "instructions");
  CHECK_THROWS_WITH(find_event("instrucions"), Says("did you mean 'instructions'?"));
  CHECK_THROWS_WITH(find_event("PAPI_TOT_CYK"), Says("did you mean 'PAPI_TOT_CYC'?"));
}

TEST_CASE("no scope is accepted in which an event would read 0 or ignore it") {
  CHECK(find_event("context-switches").scope == Scope::both);
  CHECK(find_event("cs").scope == Scope::both);
  CHECK_THROWS_WITH(find_event("context-switches:u"), Says("always read 0"));
  CHECK_THROWS_WITH(find_event("task-clock:k"), Says("cannot tell"));
}

TEST_CASE("no PMU, no permission and no such event on this CPU are told apart") {
  const Tree guest(Files{{kernel + "perf_event_paranoid", "3"}});
  const Tree metal({{kernel + "perf_event_paranoid", "2"}, {pmus + "cpu/type", "4"}});
  CHECK_THAT(explain_refusal(find_event("cycles"), EACCES, guest.path()), Says("no PMU"));
  CHECK_THAT(explain_refusal(find_event("page-faults"), EACCES, guest.path()), Says("perf_event_paranoid=2"));
  CHECK_THAT(explain_refusal(find_event("cycles:k"), EACCES, metal.path()), Says("perf_event_paranoid=1"));
  CHECK_THAT(explain_refusal(find_event("cycles"), EPERM, metal.path()), Says("container"));
  CHECK_THAT(explain_refusal(find_event("cycles"), ENOENT, metal.path()), Says("does not offer"));
  const Event undefined_preset{.name = "PAPI_L3_TCM"};
  CHECK_THAT(explain_refusal(undefined_preset, ENOENT, guest.path()), Says("no PMU"));
  CHECK_THAT(explain_refusal(undefined_preset, ENOENT, metal.path()),
             Says(explain_papi_off().value_or("does not offer")));
}

TEST_CASE("with two kinds of core, a generic event goes to the measuring core's PMU") {
  const Tree hybrid({{pmus + "cpu_core/type", "4"},
                     {pmus + "cpu_core/cpus", "0-3"},
                     {pmus + "cpu_atom/type", "10"},
                     {pmus + "cpu_atom/cpus", "4-7"}});
  CHECK(for_cpu({PERF_TYPE_HARDWARE, 1}, 3, hybrid.path()).config == 0x4'0000'0001);
  CHECK(for_cpu({PERF_TYPE_HARDWARE, 1}, 4, hybrid.path()).config == 0xa'0000'0001);
  CHECK(for_cpu({PERF_TYPE_SOFTWARE, 1}, 4, hybrid.path()).config == 1);
}

TEST_CASE("before Linux 6.6, one of Arm's kinds of core is asked for an event by its own number") {
  const auto big_little = [](const std::string& release) {
    return Files{{kernel + "osrelease", release},
                 {pmus + "armv8_cortex_a55/type", "8"},
                 {pmus + "armv8_cortex_a55/cpus", "0-3"},
                 {pmus + "armv8_cortex_a55/events/cpu_cycles", "event=0x0011"},
                 {pmus + "armv8_cortex_a76/type", "9"},
                 {pmus + "armv8_cortex_a76/cpus", "4-7"},
                 {pmus + "armv8_cortex_a76/events/cpu_cycles", "event=0x0011"},
                 {pmus + "armv8_cortex_a76/events/l1d_tlb_refill", "event=0x0005"}};
  };
  const auto asked = [](const char* name, int cpu, const Tree& tree) {
    return for_cpu(find_event(name).parts.at(0), cpu, tree.path());
  };
  const Tree old(big_little(GENERATE("6.1.0-18-arm64", "5.15.0")));
  CHECK(asked("cycles", 0, old) == Encoding{8, 0x11});
  CHECK(asked("cycles", 7, old) == Encoding{9, 0x11});
  CHECK(asked("dTLB-load-misses", 7, old) == Encoding{9, 5});
  // It keeps the core's type, so that the kernel refuses it and no other core counts it.
  CHECK(asked("dTLB-load-misses", 0, old) == Encoding{PERF_TYPE_HW_CACHE, 0x8'0001'0003});
  CHECK_THAT(explain_refusal(find_event("L1-dcache-stores"), ENOENT, old.path()), Says("before Linux 6.6"));

  const Tree current(big_little(GENERATE("6.6.0", "6.12.9", "7.0.1")));
  CHECK(asked("cycles", 7, current) == Encoding{PERF_TYPE_HARDWARE, 0x9'0000'0000});
  CHECK_THAT(explain_refusal(find_event("L1-dcache-stores"), ENOENT, current.path()), Says("does not offer"));
}

TEST_CASE("an event that stood still on another kind of core gives no count when it is back") {
  perf_event_mmap_page page{.index = 1, .offset = 1000, .time_enabled = 700, .time_running = 700};
  page.cap_user_rdpmc = 1;
  page.pmc_width = 48;
  std::uint64_t count = 0;
  const auto five = [](std::uint32_t) -> std::uint64_t { return 5; };
  REQUIRE(read_unbroken_count(page, five, count));
  CHECK(count == 1005);
  page.time_enabled = 900;
  CHECK(!read_unbroken_count(page, five, count));
}

TEST_CASE("a user-space read extends the sign, retries, and gives up when the event leaves its register") {
  perf_event_mmap_page page{.index = 3, .offset = 1000};
  page.cap_user_rdpmc = 1;
  page.pmc_width = 48;
  std::uint64_t count = 0;
  const auto minus_ten = [](std::uint32_t number) { return number == 2 ? (std::uint64_t{1} << 48) - 10 : 0; };
  REQUIRE(read_in_user_space(page, minus_ten, count));
  CHECK(count == 990);

  const auto moved_to = [&](std::uint32_t index) {
    return [&page, index](std::uint32_t number) -> std::uint64_t {
      if (number + 1 == index) return 5;
      page.lock += 2;
      page.index = index;
      page.offset = 2000;
      return 123456789;
    };
  };
  REQUIRE(read_in_user_space(page, moved_to(1), count));
  CHECK(count == 2005);
  CHECK(!read_in_user_space(page, moved_to(0), count));
  CHECK(count == 2005);
  page.index = 3;
  page.cap_user_rdpmc = 0;
  CHECK(!read_in_user_space(page, minus_ten, count));
}

TEST_CASE("a phase's counts are the sum of its segments, without what lies between") {
  const Event faults = find_event("page-faults");
  const TestCount trial;
  if (!trial.fits({&faults, 1}, Backend::perf_read)) {
    WARN("Skipped: this system allows no perf_event, as under qemu-user");
    return;
  }
  for (const Backend backend : {Backend::perf_read, Backend::papi}) {
    if (const auto cause = backend == Backend::papi ? explain_papi_off() : std::nullopt) {
      WARN("Skipped in part: " << *cause);
      CHECK_THROWS_WITH(open_events({&faults, 1}, backend), Says(*cause));
      continue;
    }
    const auto events = open_events({&faults, 1}, backend);
    const Declaration declaration{.phases = {"one", "two"}};
    detail::Ledger ledger(declaration, 1);
    ledger.count_with(events.get());
    Meter meter(ledger);
    const Mapping memory(64 * page_bytes());
    const auto fault = [&](std::size_t pages) {
      madvise(memory.data(), memory.size(), MADV_DONTNEED);
      for (std::size_t i = 0; i < pages; ++i) memory.data()[i * page_bytes()] = std::byte{1};
    };
    events->start();
    for (int warming = 0; warming < 2; ++warming) {
      ledger.clear();
      for (const std::size_t pages : {3U, 5U, 20U}) {
        fault(64);
        meter.phase(pages < 20 ? "one" : "two");
        meter.start();
        fault(pages);
        meter.stop();
      }
    }
    CHECK(ledger.counts[0][0] == 8);
    CHECK(ledger.counts[1][0] == 20);
  }
}

std::vector<double> derived(const std::map<std::string, double>& counts) {
  std::vector<double> values;
  for (const auto& [name, value] : derive_figures(counts)) values.push_back(value);
  return values;
}

TEST_CASE("ratios come from counts of one scope, and are unknown without a denominator") {
  using Figures = std::vector<std::pair<std::string, double>>;
  CHECK(derive_figures(
            {{"instructions:u", 300}, {"cycles:u", 200}, {"instructions:k", 10}, {"cycles:k", 40}}) ==
        Figures{{"ipc", 1.5}, {"ipc:k", 0.25}});
  CHECK(derive_figures({{"instructions:u", 300}, {"cycles:uk", 200}}).empty());
  CHECK(derive_figures({{"PAPI_L1_DCM:u", 5}, {"PAPI_L1_DCA:u", 20}}) == Figures{{"l1d_miss_ratio", 0.25}});
  CHECK(std::isnan(derived({{"branch-misses:u", 0}, {"branches:u", 0}}).at(0)));
}

const MachineRecord xeon = {.cpu_model = "INTEL(R) XEON(R) GOLD 6548N", .architecture = "x86_64"};
const MachineRecord epyc = {.cpu_model = "AMD EPYC 7763 64-Core Processor", .architecture = "x86_64"};
const MachineRecord neoverse = {.cpu_model = "0xd0c", .architecture = "aarch64"};

/// Such as "ipc 2 l1d_miss_ratio nan".
std::string figures_on(const MachineRecord& machine, const std::map<std::string, double>& counts) {
  std::vector<std::string> words;
  for (const auto& [name, value] : derive_figures(counts, machine))
    words.push_back(fmt::format("{} {:.4g}", name, value));
  return join(words, " ");
}

TEST_CASE("the code TLB's miss ratio allows for loads that are only the hits") {
  const std::map<std::string, double> counts = {{"iTLB-load-misses:u", 1000}, {"iTLB-loads:u", 10}};
  CHECK(figures_on(xeon, counts) == "itlb_miss_ratio 0.9901");
  CHECK(figures_on(epyc, counts) == "itlb_miss_ratio 0.9901");
  CHECK(figures_on(neoverse, {{"iTLB-load-misses:u", 10}, {"iTLB-loads:u", 40}}) == "itlb_miss_ratio 0.25");
  CHECK(figures_on(epyc, {{"iTLB-load-misses:u", 3}, {"dTLB-load-misses:u", 50}, {"instructions:u", 2000}}) ==
        "dtlb_mpki 25 itlb_mpki 1.5");
}

TEST_CASE("lines that Intel's caches take in are not called misses") {
  std::map<std::string, double> counts = {{"L1-dcache-load-misses:u", 300}, {"L1-dcache-loads:u", 200}};
  CHECK(figures_on(xeon, counts) == "l1d_miss_ratio nan l1d_fills_per_load 1.5");
  counts["retired-load-misses:u"] = 20;
  CHECK(figures_on(xeon, counts) == "l1d_miss_ratio 0.1 l1d_fills_per_load 1.5");
  CHECK(figures_on(epyc, {{"L1-dcache-load-misses:u", 50}, {"L1-dcache-loads:u", 200}}) ==
        "l1d_miss_ratio 0.25");
  CHECK(figures_on(xeon, {{"PAPI_L2_TCM:u", 30}, {"PAPI_L2_TCA:u", 10}}) ==
        "l2_miss_ratio nan l2_fills_per_access 3");
}

TEST_CASE("mispredicted branches are set only against branches of their own kind") {
  const auto quantity = [](const std::string& native) {
    return quantity_of({{"PAPI_BR_MSP", ""}, {native}});
  };
  CHECK(quantity("BR_MISP_RETIRED:CONDITIONAL") == "PAPI_BR_MSP");
  CHECK(quantity("BR_MISP_RETIRED:ALL_BRANCHES") == "branch-misses");
  const std::map<std::string, double> presets = {{"PAPI_BR_MSP:u", 10}, {"PAPI_BR_CN:u", 40}};
  const std::string unlike = "branch_miss_ratio nan branch_misses_per_conditional 0.25";
  CHECK(figures_on(xeon, presets) == "branch_miss_ratio 0.25");
  CHECK(figures_on(epyc, presets) == unlike);
  CHECK(figures_on(xeon, {{"branch-misses:u", 10}, {"PAPI_BR_CN:u", 40}}) == unlike);
}

TEST_CASE("each Intel core gets the top-down events that its formula needs") {
  const auto quantities = [](const std::string& model, bool sibling_threads) {
    std::string all;
    for (const Request& request : topdown_events({&model, 1}, sibling_threads)) all += request.quantity + " ";
    return all;
  };
  CHECK(quantities("emr", true) == "slots:u backend-slots:u undelivered:u dropped:u retired:u ");
  CHECK(quantities("icx", true) == quantities("spr", true) + "clears:u ");
  CHECK(quantities("skl", true) == quantities("skl", false) + "ticks-alone:u ticks:u ");
  CHECK(has_sibling_threads(Tree(Files{{cpus + "smt/active", "1"}}).path()));
  CHECK(!has_sibling_threads(Tree(Files{{cpus + "smt/active", "0"}}).path()));
}

TEST_CASE("a thread has half of the slots while its sibling runs") {
  // Each thread below had 1000 slots.
  const auto shares = [](double cycles, double ticks_alone, double ticks) {
    return derived({{"cycles:u", cycles},
                    {"undelivered:u", 200},
                    {"issued:u", 460},
                    {"retired:u", 400},
                    {"recovering:u", 10},
                    {"ticks-alone:u", ticks_alone},
                    {"ticks:u", ticks}});
  };
  const std::vector<double> expected = {0.4, 0.1, 0.2, 0.3};
  CHECK(shares(250, 8, 8) == expected);
  CHECK(shares(250, 9, 8) == expected);
  CHECK(shares(500, 0, 8) == expected);
  CHECK(shares(400, 2, 8) == expected);
  CHECK(std::isnan(shares(250, 0, 0).at(0)));
}

TEST_CASE("top-down analysis shares the slots out: retiring, bad speculation, front end, back end") {
  const std::vector<double> shares = {0.4, 0.1, 0.2, 0.3};
  CHECK(derived({{"cycles:u", 250},
                 {"undelivered:u", 200},
                 {"issued:u", 460},
                 {"retired:u", 400},
                 {"recovering:u", 10}}) == shares);
  CHECK(derived({{"slots:u", 1000},
                 {"backend-slots:u", 300},
                 {"undelivered:u", 220},
                 {"dropped:u", 20},
                 {"retired:u", 400}}) == shares);
  CHECK(derived({{"slots:u", 1000},
                 {"backend-slots:u", 250},
                 {"clears:u", 10},
                 {"undelivered:u", 220},
                 {"dropped:u", 20},
                 {"retired:u", 400}}) == shares);
  CHECK(derived({{"cycles:u", 100},
                 {"undelivered:u", 120},
                 {"backend-slots:u", 180},
                 {"dispatched:u", 300},
                 {"retired:u", 240}}) == shares);
}

TEST_CASE("a bracket above 5% of a count is flagged, and so is a time that counters clearly change") {
  const ExperimentRecord experiment{.figures = {"n", "n_bracket", "n_per_op", "n_baseline"},
                                    .counters = {{"n"}}};
  const auto weighs = [&](double count, double bracket, double baseline) {
    return bracket_weighs_on_counts({.figures = {{count}, {bracket}, {}, {baseline}}}, experiment);
  };
  CHECK(!weighs(1000, 49, unknown));
  CHECK(weighs(1000, 51, unknown));
  CHECK(weighs(1000, 49, 500));
  CHECK(!weighs(0, 0, 0));

  const auto changes = [](const std::vector<double>& counted_ns) {
    PointSummary row{.ns = {1000}};
    for (const double ns : counted_ns)
      row.runs.push_back({.ns = 1000, .step_ns = 10, .counted_ns = {1000, ns}});
    return counters_change_time(row);
  };
  CHECK(changes({790, 800, 810}));
  CHECK(!changes({1049, 1050, 1051}));
  CHECK(!changes({700, 1200, 2500}));
}

}  // namespace
}  // namespace rib::counters
