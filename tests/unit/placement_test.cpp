#include "tests/support/catch.hpp"
#include "tests/support/plans.hpp"

namespace rib::test {
namespace {

// CPUs 2n and 2n+1 are one core; 0-3 share an L3, and so do 4-7.
const std::string two_clusters = "pack:1 l3:2(size=16MiB) core:2 pu:2";

/// A plan with one co-runner for each of `placements`, after a point that needs none.
Plan placed(const Cpu& cpu, const std::vector<std::string>& placements) {
  std::string text = "[measure]\nworkload = 'empty'\n";
  for (const std::string& placement : placements)
    text += "[[interfere]]\nworkload = 'empty'\nplacement = ['interleaved', '" + placement + "']\n";
  Resources resources = small_machine();
  resources.cpu = cpu;
  return plan_of(text, {}, resources);
}

std::vector<int> cpus_for(const Cpu& cpu, const std::vector<std::string>& placements) {
  const Plan plan = placed(cpu, placements);
  return co_runner_cpus(plan.experiment.sweep.at(plan.points.size() - 1), cpu);
}

TEST_CASE("a co-runner goes to the sibling thread, or to the nearest other core") {
  const Cpu cpu = choose_cpu(std::vector{0, 1, 2, 3, 4, 5, 6, 7}, 1, two_clusters);
  CHECK(cpus_for(cpu, {"sibling"}) == std::vector{0});
  CHECK(cpus_for(cpu, {"other-core"}) == std::vector{3});
  CHECK(cpus_for(cpu, {"other-core", "sibling", "other-core"}) == std::vector{3, 0, 2});
}

TEST_CASE("a co-runner stays within the allowed CPUs, and siblings need not be numbered in a row") {
  CHECK(cpus_for(choose_cpu(std::vector{0, 1, 6}, 1, two_clusters), {"other-core"}) == std::vector{6});
  const Cpu cpu = choose_cpu(std::vector{0, 1, 2, 3}, 3, "pack:1 core:2 pu:2(indexes=0,2,1,3)");
  CHECK(cpus_for(cpu, {"sibling", "other-core"}) == std::vector{1, 2});
}

TEST_CASE("without such a CPU only that point is skipped, with the reason") {
  const auto reason = [](const Cpu& cpu, const std::vector<std::string>& placements) {
    const Plan plan = placed(cpu, placements);
    CHECK(plan.points.front().skip_reason.empty());
    return plan.points.back().skip_reason;
  };
  CHECK_THAT(reason(choose_cpu(std::vector{0, 1}, 1, "core:2 pu:1"), {"sibling"}),
             Says("interfere1 needs a sibling hardware thread"));
  CHECK_THAT(reason(choose_cpu(std::vector{1, 2}, 1, two_clusters), {"sibling"}), Says("sibling"));
  const Cpu one_core = choose_cpu(std::vector{0, 1}, 1, two_clusters);
  CHECK_THAT(reason(one_core, {"other-core"}), Says("interfere1 needs a CPU on another core"));
  CHECK_THAT(reason(one_core, {"sibling", "sibling"}), Says("interfere2 needs"));
}

}  // namespace
}  // namespace rib::test
