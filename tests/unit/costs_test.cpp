#include <algorithm>
#include <cmath>

#include "platform/affinity.hpp"
#include "platform/mapping.hpp"
#include "platform/topology.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "trashers/stream/passes.hpp"

namespace rib::test {
namespace {

/// Pins the thread as the harness does, for the length of a test.
class Pinned {
 public:
  Pinned() { pin_to(cpu.id); }
  ~Pinned() { pin_to(allowed); }

  const std::vector<int> allowed = allowed_cpus();
  const Cpu cpu = choose_cpu(allowed);
};

TEST_CASE("a stream writes each whole vector of its buffer, and nothing beyond") {
  const Mapping memory(4096);
  widest_stream_pass(true)(memory.as<std::byte>().first(1000 + 8 + 7), 1);
  const auto words = memory.as<std::uint64_t>();
  CHECK(std::ranges::count(words.first(126), 1) == 126);
  CHECK(std::ranges::count(words.subspan(126), 0) == 512 - 126);
  CHECK(Instance("stream", {{"size", 1015UL}, {"rounds", 3UL}}).run().tallies[0].operations == 3 * 1008);
}

TEST_CASE("a stream that interferes uses no vectors that could lower the clock") {
  const bool writes = GENERATE(false, true);
  CHECK(stream_pass(Role::interfering, writes) == narrow_stream_pass(writes));
  CHECK(stream_pass(Role::measured, writes) == widest_stream_pass(writes));
}

TEST_CASE("page-fault takes a fault of the kind asked for on every page, in every sample", "[real-kernel]") {
  Instance faults("page-fault", {{"kind", GENERATE(as<std::string>(), "minor", "major")}, {"pages", 40UL}});
  for (int sample = 0; sample < 2; ++sample) {
    const detail::Ledger& ledger = faults.run();
    CHECK(ledger.tallies[0].operations == 40);
    CHECK(ledger.figures[0] >= 40);
  }
}

TEST_CASE("branch-miss and context-switch derive their figure from two equal phases") {
  const Pinned pinned;
  const auto [name, parameter, operations, events] =
      GENERATE(table<std::string, std::string, std::uint64_t, double>(
          {{"branch-miss", "branches", 128, 64}, {"context-switch", "trips", 260, 260}}));
  Instance instance(name, {{parameter, 130UL}});
  instance.run();
  const detail::Ledger& ledger = instance.run();
  CHECK(ledger.tallies[0].operations == operations);
  CHECK(ledger.tallies[1].operations == operations);
  const double extra_ticks =
      static_cast<double>(ledger.tallies[1].ticks) - static_cast<double>(ledger.tallies[0].ticks);
  CHECK(ledger.figures[1] == Approx(extra_ticks / ledger.ticks_per_ns / events).margin(1e-6));
}

TEST_CASE("core-to-core plays with a second core, or is skipped for want of one") {
  const Pinned pinned;
  Instance instance("core-to-core", {{"trips", 3UL}});
  CHECK_THROWS_AS(instance.run(), Skip);
  if (!pinned.cpu.other_core) return;
  instance.host.second_cpu = pinned.cpu.other_core;
  for (int sample = 0; sample < 3; ++sample) CHECK(instance.run().tallies[0].operations == 6);
  CHECK(allowed_cpus() == std::vector{pinned.cpu.id});
}

}  // namespace
}  // namespace rib::test
