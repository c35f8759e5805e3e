// What needs a PMU runs in the emulated guest: tests/aarch64.

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <cmath>
#include <rib/meter.hpp>

#include "analysis/counts.hpp"
#include "counters/pmu.hpp"
#include "counters/trial.hpp"
#include "counters/user_read.hpp"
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
  const Trial trial;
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
