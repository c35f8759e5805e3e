#include <map>
#include <numeric>
#include <set>

#include "platform/pairs.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/truth.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

Score score_with(const Prefetcher& unit, double busy_share = 0) {
  Design design = small_server();
  design.prefetcher = unit;
  design.neighbour = {.busy_share = busy_share};
  Score found = score_of_prefetcher(design, 1);
  CHECK_THAT(found.wrong, Catch::Matchers::Equals(std::vector<std::string>()));
  return found;
}

TEST_CASE("a prefetcher's sharp limits are exact, though it lapses and a neighbour takes half of it") {
  CHECK(score_with({.stride_bytes = 1984, .streams = 12, .lapse_share = 0.3}, 0.5).exact == 2);
}

TEST_CASE("without a prefetcher, or without a limit, nothing is claimed") {
  const bool has_one = GENERATE(false, true);
  const Score found =
      score_with(has_one ? Prefetcher{.stride_bytes = 1 << 30, .streams = 260} : Prefetcher());
  REQUIRE(found.undetermined.size() == 2);
  for (const std::string& text : found.undetermined)
    CHECK_THAT(text, Says(has_one ? "prefetcher follows" : "no prefetcher"));
}

TEST_CASE("a prefetcher that fades is not exact") {
  CHECK(score_with({.stride_bytes = 2048, .crosses_pages = false, .streams = 16, .evicts_at_random = true})
            .exact == 0);
}

std::vector<int> cpus_below(std::size_t count) {
  std::vector<int> cpus(count);
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

TEST_CASE("a small machine has every pair of its allowed CPUs measured") {
  CHECK(choose_cpu_pairs(std::vector{5, 0, 1, 2}, 120, "package:2 l3:1 core:2 pu:2") ==
        std::vector<CpuPair>{{0, 1, "core"},
                             {0, 2, "l3"},
                             {0, 5, "machine"},
                             {1, 2, "l3"},
                             {1, 5, "machine"},
                             {2, 5, "machine"}});
  CHECK(choose_cpu_pairs(std::vector{3}, 120, "core:4 pu:1").empty());
}

TEST_CASE("a large machine has as many pairs measured at each distance") {
  const std::vector<CpuPair> pairs = choose_cpu_pairs(cpus_below(256), 120, "package:2 l3:8 core:8 pu:2");
  std::map<std::string, int> counts;
  std::set<int> caches;
  for (const CpuPair& pair : pairs) {
    ++counts[pair.within];
    caches.insert({pair.first / 16, pair.second / 16});
    CHECK((pair.within == "machine") == (pair.first / 128 != pair.second / 128));
  }
  CHECK(counts == decltype(counts){{"core", 30}, {"l3", 30}, {"package", 30}, {"machine", 30}});
  CHECK(std::set(pairs.begin(), pairs.end()).size() == 120);
  CHECK(caches.size() == 16);
}

TEST_CASE("nodes are paired from their allowed CPUs, and sampled when they are many") {
  CHECK(choose_node_pairs(cpus_below(4), 16, "package:1 [numa] core:4 pu:1").empty());
  CHECK(choose_node_pairs(cpus_below(3), 16, "package:2 [numa] core:4 pu:1") ==
        std::vector<NodePair>{{0, 0, 2}, {0, 1, 2}});
  // The second node of each package has memory alone.
  CHECK(choose_node_pairs(cpus_below(4), 16, "package:2 [numa] [numa] core:2 pu:1").size() == 8);

  std::map<int, int> by_distance;
  for (const NodePair& pair : choose_node_pairs(cpus_below(64), 15, "package:4 l3:4 [numa] core:4 pu:1")) {
    CHECK(pair.cpu / 4 == pair.cpu_node);
    ++by_distance[pair.cpu_node == pair.memory_node ? 0 : pair.cpu_node / 4 == pair.memory_node / 4 ? 1 : 2];
  }
  CHECK(by_distance == decltype(by_distance){{0, 5}, {1, 5}, {2, 5}});
}

}  // namespace
}  // namespace rib::test
