// The studies' own decisions, on machines and curves whose truth is known.

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "stats/compare.hpp"
#include "study/sensitivity/ladder.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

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
