#include "runtime/co_runner.hpp"

#include "plan/registry.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "tests/support/made_up_runs.hpp"

namespace rib::test {
namespace {

/// The flags of a co-runner whose clocks move by `step` whenever they are read.
std::set<std::string> flags_of_co_runner(const CpuUse& step) {
  Registry registry;
  const Stage stage = stage_of(registry.find("stream"), {{"size", 4 * KiB}});
  FakeHost host;
  {
    CoRunner co_runner(
        allowed_cpus().back(), host, [&] { return std::make_unique<rib::Instance>(stage, 1, host, 1); },
        [&, now = CpuUse()]() mutable {
          now.add({}, step);
          return now;
        });
    for (int turn = 0; turn < 2; ++turn) {
      co_runner.resume();
      CHECK(co_runner.pause() > 0);
    }
  }
  return host.flags;
}

TEST_CASE("a co-runner that is kept from its CPU says so, and one that runs or sleeps does not") {
  CHECK(flags_of_co_runner({.wall_ns = 1500, .cpu_ns = 240, .preemptions = 1}) ==
        std::set{std::string(co_runner_disturbed)});
  CHECK(flags_of_co_runner({.wall_ns = 1500, .cpu_ns = 1450, .preemptions = 1}).empty());
  CHECK(flags_of_co_runner({.wall_ns = 1500, .cpu_ns = 240, .preemptions = 1, .waits = 30}).empty());
}

TEST_CASE("a row is disturbed if its co-runner was in a quarter of the runs") {
  std::vector<RunResult> runs(8, run_of(5000, 1.005));
  runs[0].flags = co_runner_disturbed;
  CHECK(row_of(runs).flags.empty());
  runs[5].flags = co_runner_disturbed;
  CHECK(row_of(runs).flags == std::vector<std::string>{"disturbed"});
}

}  // namespace
}  // namespace rib::test
