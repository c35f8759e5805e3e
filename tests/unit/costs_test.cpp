#include <algorithm>
#include <cmath>
#include <numeric>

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

TEST_CASE("a stream writes or copies each whole vector of its buffer, and nothing beyond") {
  const auto pass_of = GENERATE(&widest_stream_pass, &narrow_stream_pass);
  const bool bypasses = GENERATE(false, true);
  const Mapping memory(4096);
  const std::span<std::byte> part = memory.as<std::byte>().first(1000 + 8 + 7);
  const auto words = memory.as<std::uint64_t>();
  pass_of(bypasses ? Move::write_past_caches : Move::write)(part, part.data(), 1);
  CHECK(std::ranges::count(words.first(126), 1) == 126);
  CHECK(std::ranges::count(words.subspan(126), 0) == 512 - 126);

  std::iota(words.begin(), words.begin() + 256, 1);
  pass_of(bypasses ? Move::copy_past_caches : Move::copy)(part, part.data() + 2048, 1);
  CHECK(std::ranges::equal(words.subspan(256, 126), words.first(126)));
  CHECK(std::ranges::count(words.subspan(256 + 126), 0) == 256 - 126);
}

TEST_CASE("a stream counts the bytes that it reads and writes, and goes on by steps") {
  CHECK(Instance("stream", {{"size", 1015UL}, {"rounds", 3UL}}).run().tallies[0].operations == 3 * 1008);
  Instance stream(
      "stream",
      {{"size", 20 * KiB}, {"step", 8 * KiB}, {"access", GENERATE(as<std::string>(), "write", "copy")}});
  for (const std::uint64_t bytes : {8 * KiB, 8 * KiB, 4 * KiB, 8 * KiB})
    CHECK(stream.run().tallies[0].operations == bytes);
}

TEST_CASE("a stream never runs ahead of its rate") {
  Instance stream("stream", {{"size", 100 * KiB}, {"rate", 100 * MiB}, {"write_share", GENERATE(0.0, 0.3)}});
  const detail::Ledger& ledger = stream.run();
  CHECK(ledger.tallies[0].operations == 100 * KiB);
  CHECK(static_cast<double>(ledger.tallies[0].ticks) / ledger.ticks_per_ns >= 1e9 / 1024);
}

TEST_CASE("a chase takes so many loads, or equal parts of its chain in turn") {
  CHECK(Instance("pointer-chase", {{"loads", 1000UL}}).run().tallies[0].operations == 1000);
  CHECK(Instance("pointer-chase", {{"pattern", "linear"}, {"streams", 5UL}}).run().tallies[0].operations ==
        255);
  CHECK_THROWS_AS(Instance("pointer-chase", {{"streams", 5UL}}).needs(), Skip);
}

TEST_CASE("what a stream or a chase cannot do is refused") {
  CHECK_THROWS_WITH(Instance("stream", {{"write_share", 1.5}}).needs(), Says("between 0 and 1"));
  CHECK_THROWS_AS(Instance("stream", {{"step", 100UL}}).needs(), Skip);
  const std::string name = GENERATE("stream", "pointer-chase");
  CHECK_THROWS_WITH(Instance(name, {{"node", "far"}}).needs(), Says("node: 'far'"));
  CHECK_THROWS_WITH(Instance(name, {{"cpu", "0"}}, Role::interfering).needs(), Says("placement"));
  CHECK_THROWS_WITH(Instance(name, {{"node", "1000"}}).run(), Says("from node 1000"));
}

TEST_CASE("a workload with a CPU of its own returns to it for each sample") {
  const Pinned pinned;
  Instance instance(GENERATE("stream", "pointer-chase"), {{"cpu", std::to_string(pinned.allowed.front())}});
  for (int sample = 0; sample < 2; ++sample) {
    pin_to(pinned.cpu.id);
    instance.run();
    CHECK(allowed_cpus() == std::vector{pinned.allowed.front()});
  }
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
  Instance instance("core-to-core", {{"trips", 3UL}, {"lines", 5UL}});
  CHECK_THROWS_AS(instance.run(), Skip);
  if (!pinned.cpu.other_core) return;
  instance.host.second_cpu = pinned.cpu.other_core;
  for (int sample = 0; sample < 3; ++sample) CHECK(instance.run().tallies[0].operations == 30);
  CHECK(allowed_cpus() == std::vector{pinned.cpu.id});
}

}  // namespace
}  // namespace rib::test
