#include <algorithm>
#include <sstream>

#include "machine/probe/document.hpp"
#include "machine/probe/search/predictors.hpp"
#include "machine/probe/search/reorder_buffer.hpp"
#include "machine/probe/search/tlbs.hpp"
#include "report/probe_report.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/simulated_machine.hpp"
#include "tests/simulator/truth.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// One attempt on a small server with this front end.
template <class Find>
probe::Capacity attempt_on(const FrontEndDesign& front_end, const Find& find) {
  Design design = small_server();
  design.front_end = front_end;
  SimulatedMachine machine(design, 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  return find(observer);
}

TEST_CASE("on Emerald Rapids every quantity is right, a soft knee is a range, and each has its curve") {
  const Design design = emerald_rapids();
  const probe::Result result = probe_with_front_end(design, 1);
  for (const Truths& truths : {geometry_of(design), front_end_of(design)}) {
    const Score found = score(design, truths, result);
    CHECK_THAT(found.wrong, Catch::Matchers::Equals(std::vector<std::string>()));
    CHECK_THAT(found.undetermined, Catch::Matchers::Equals(std::vector<std::string>()));
  }
  CHECK(result.find("dtlb2_miss")->cycles.value_or(0) == Approx(design.dtlb2.cycles).epsilon(0.03));

  std::vector<Cell> ranges;
  for (const Row& row : probe_table(result, {}, Format::csv).rows) {
    if (row.at(6) == Cell("range")) ranges.push_back(row.at(0));
  }
  CHECK(ranges == std::vector<Cell>{"l3_usable", "dtlb2_entries", "btb_entries", "branch_pattern",
                                    "itlb2_entries", "rob_entries", "l1i_fetch_bandwidth"});
  const std::vector<Chart> charts = probe_charts(latest_probes({{.document = probe::to_document(result)}}));
  for (const char* name :
       {"probe-block-pages", "probe-jumps", "probe-pattern", "probe-window", "probe-fetch"}) {
    const auto chart = std::ranges::find(charts, name, &Chart::name);
    REQUIRE(chart != charts.end());
    CHECK(chart->curves.at(0).dots.size() > 10);
    CHECK_FALSE(chart->marks.empty());
  }
}

TEST_CASE("a reorder buffer is exact only if two kinds of instruction fill all of it") {
  const auto ends = [](const FrontEndDesign& front_end) {
    const probe::Capacity found = attempt_on(front_end, probe::find_reorder_buffer);
    return std::vector{found.low, found.high};
  };
  CHECK(ends({.rob_entries = 224}) == std::vector<std::size_t>{224, 224});
  CHECK(ends({.rob_entries = 512, .rob_reserved = 13}) == std::vector<std::size_t>{499, 512});
  CHECK_THROWS_WITH(ends({.rob_entries = 320, .nops_in_an_entry = 4}), Says("but 320 instructions"));
}

TEST_CASE("a front end with nothing to find gives no capacity") {
  CHECK_THROWS_WITH(attempt_on({.rob_entries = 0}, probe::find_reorder_buffer), Says("no step"));
  CHECK_THROWS_WITH(attempt_on({.half_learnt_period = 0}, probe::find_branch_pattern),
                    Says("hardly quicker"));
  CHECK_THROWS_WITH(attempt_on({.half_learnt_period = 1e9}, probe::find_branch_pattern), Says("is learnt"));
  // The end of the L2 is the one high step left, and it counts bytes.
  CHECK_THROWS_WITH(attempt_on({.btb_entries = 0, .l3_bytes_a_cycle = 2}, probe::find_btb_entries),
                    Says("moves with their distance"));

  Design design = small_server();
  design.itlb2 = {65'536, 8, 30};
  design.l2 = {8192, 8, 12};
  SimulatedMachine machine(design, 1);
  probe::Observer observer(machine, probe::default_budget_ns, 1);
  CHECK_THROWS_AS(probe::find_itlb2_entries(observer, probe::Capacity::exactly(128), 524'288, 64),
                  probe::Inconclusive);
}

TEST_CASE("answers on a terminal replace each other, and are erased at the end") {
  const std::vector<probe::Property> findings = {{"l1d_size", "bytes", 32'768},
                                                 {"rob_entries", "entries", 499, 499, 512, {}, {}, "", true}};
  std::ostringstream terminal;
  {
    LiveAnswers live(terminal);
    live.show(std::span(findings).first(1));
    live.show(findings);
  }
  CHECK(terminal.str() ==
        "  l1d_size                32 KiB\n\033[1A\033[J"
        "  l1d_size                32 KiB\n  rob_entries             499 to 512\n\033[2A\033[J");
}

}  // namespace
}  // namespace rib::test
