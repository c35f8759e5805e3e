// Large chains that workers share, and chains that keep the vector units awake.

#include <set>

#include "platform/arch/core.hpp"
#include "platform/lanes.hpp"
#include "platform/layout_pool.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "trashers/shared_ring.hpp"

namespace rib::test {
namespace {

TEST_CASE("a layout is built once, and one that does not fit or was cut short is not entered") {
  const FileDescriptor file = LayoutPool::create(MiB);
  const LayoutPool pool(file.get());
  int builds = 0;
  const auto build = [&](std::span<std::byte>) { ++builds; };
  CHECK_THROWS(pool.find_or_build(1, 1000, [](std::span<std::byte>) { throw std::runtime_error("killed"); }));
  const auto first = pool.find_or_build(1, 1000, build);
  CHECK(LayoutPool(file.get()).find_or_build(1, 1000, build) == first);
  CHECK(pool.find_or_build(2, 1000, build) >= *first + 1000);
  CHECK(!pool.find_or_build(3, MiB, build));
  CHECK(builds == 2);
}

TEST_CASE("each run walks its own stretch of a shared ring, and visits no place twice") {
  const FileDescriptor file = LayoutPool::create(32 * MiB);
  const ChainExtent extent(4 * MiB, 1000 * 1024, 1024);
  constexpr std::size_t lanes = 16;
  const auto visited = [&](std::uint64_t seed) {
    Instance instance("empty", {}, Role::interfering, seed);
    instance.host.given.layout_pool = file.get();
    const auto ring =
        SharedRing::find(instance.setup(), extent, Hash(), [&](std::span<std::byte> memory, auto offsets) {
          Lanes::link_ring(
              {reinterpret_cast<Lanes::Link*>(memory.data()), memory.size() / sizeof(Lanes::Link)}, offsets,
              lanes);
        });
    REQUIRE(ring);
    const Mapping memory = Mapping::shared(file, extent.allocated, ring->start);
    std::vector<std::size_t> heads(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane) heads[lane] = ring->offset(lane);
    std::set<Lanes::Link> places;
    Lanes(heads, extent.links).walk([&](Lanes::Link at) {
      places.insert(at);
      return memory.as<Lanes::Link>()[at];
    });
    return places;
  };
  const std::set<Lanes::Link> first = visited(7);
  CHECK(first.size() == 1000);
  CHECK(visited(7) == first);
  CHECK(visited(4000).size() == 1000);  // this stretch passes the ring's end
  CHECK(visited(4000) != first);
}

TEST_CASE("every chain runs to its end from a shared ring, awake or not") {
  const FileDescriptor file = LayoutPool::create(64 * MiB);
  const bool awake = GENERATE(false, true) && has_vector_pulse();
  for (const std::uint64_t seed : {1U, 65'530U}) {
    for (const auto& [name, values, operations] : std::vector<std::tuple<std::string, Values, std::uint64_t>>{
             {"code-chain", {{"allocated", 4 * MiB}, {"accessed", 64 * KiB}}, 1024},
             {"data-chain", {{"allocated", 4 * MiB}, {"accessed", 64 * KiB}, {"access", "write"}}, 1024},
             {"all-chains",
              {{"code", 4 * KiB}, {"pages", 8UL}, {"branches", 100UL}, {"data", 4 * KiB}},
              1}}) {
      Instance instance(name, values, Role::interfering, seed);
      instance.host.given = {file.get(), 0, awake};
      CHECK(instance.run().tallies[0].operations == operations);
    }
  }
}

}  // namespace
}  // namespace rib::test
