#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/chain.hpp"
#include "platform/jump_chain.hpp"
#include "platform/lanes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"

namespace rib::test {
namespace {

using Offsets = std::vector<std::size_t>;

TEST_CASE("a chain has as many different places as asked for, all in its range") {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t slots = random() % 300;
    const std::size_t count = trial % 4 == 0 ? slots : random() % (slots + 1);
    const std::size_t stride = 4 * (1 + random() % 64);
    const Offsets offsets = chain_offsets(slots, count, stride, Pattern::random, random());
    REQUIRE(offsets.size() == count);
    REQUIRE(std::set(offsets.begin(), offsets.end()).size() == count);
    REQUIRE(std::ranges::all_of(offsets,
                                [&](std::size_t at) { return at % stride == 0 && at < slots * stride; }));
  }
}

TEST_CASE("a random chain is seeded, shuffled and spread over its range") {
  const Offsets offsets = chain_offsets(10'000, 1000, 1, Pattern::random, 1);
  CHECK(offsets == chain_offsets(10'000, 1000, 1, Pattern::random, 1));
  CHECK(offsets != chain_offsets(10'000, 1000, 1, Pattern::random, 2));
  CHECK(!std::ranges::is_sorted(offsets));
  CHECK(std::abs(std::ranges::count_if(offsets, [](std::size_t at) { return at < 5000; }) - 500) < 60);
  CHECK(chain_offsets(3, 3, 64, Pattern::linear, 1) == Offsets{0, 64, 128});
}

TEST_CASE("lanes visit exactly the places asked for, once each") {
  const std::size_t lanes = GENERATE(1U, 2U, 16U, 64U);
  const std::size_t count = GENERATE(0U, 1U, 15U, 16U, 1001U);
  const std::size_t granularity = GENERATE(4U, 64U);
  const Offsets offsets = chain_offsets(2000, count, granularity, Pattern::random, count);
  std::vector<Lanes::Link> memory(2000 * granularity / sizeof(Lanes::Link));
  Offsets visited;
  Lanes(memory, offsets, lanes).walk([&](Lanes::Link at) {
    visited.push_back(at * sizeof(Lanes::Link));
    return memory.at(at);
  });
  CHECK(visited == offsets);
}

TEST_CASE("a ring of pointers passes every link and closes") {
  const Mapping memory(64 * 100);
  const Offsets offsets = chain_offsets(100, 100, 64, Pattern::random, 3);
  const void* const first = link_ring(memory.data(), offsets);
  for (std::size_t steps = 0; steps <= 100; ++steps)
    REQUIRE(chase(first, steps) == memory.data() + offsets[steps % 100]);
}

std::uint32_t word_at(const std::byte* at) {
  std::uint32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

std::int64_t sign_extended(std::uint32_t field, int bits) {
  return static_cast<std::int32_t>(field << (32 - bits)) >> (32 - bits);
}

/// Where the instruction at `at` leads, by the architecture manuals' rules; null for a return.
const std::byte* follow_x86_64(const std::byte* at) {
  if (*at == std::byte{0xc3}) return nullptr;
  if (*at == std::byte{0xe9}) return at + 5 + sign_extended(word_at(at + 1), 32);
  REQUIRE((word_at(at) & 0xffffff) == 0x058d48);
  REQUIRE(word_at(at + 5) >> 16 == 0xe0ff);
  return at + 7 + sign_extended(word_at(at + 3), 32);
}

const std::byte* follow_aarch64(const std::byte* at) {
  const std::uint32_t word = word_at(at);
  if (word == 0xd65f03c0) return nullptr;
  if (word >> 26 == 5) return at + 4 * sign_extended(word, 26);
  REQUIRE((word & 0x9f00001f) == 0x90000010);
  REQUIRE((word_at(at + 4) & 0xffc003ff) == 0x91000210);
  REQUIRE(word_at(at + 8) == 0xd61f0200);
  const std::byte* const page = at - reinterpret_cast<std::uintptr_t>(at) % 4096;
  return page + 4096 * sign_extended((word >> 5 << 2) | (word >> 29 & 3), 21) +
         (word_at(at + 4) >> 10 & 0xfff);
}

TEST_CASE("a jump chain passes exactly the places asked for, on both architectures") {
  const bool arm = GENERATE(false, true);
  const Jump jump = GENERATE(Jump::direct, Jump::indirect);
  const Mapping code(64 * 1024);
  const Offsets offsets = chain_offsets(1024, 300, 64, Pattern::random, 5);
  emit_jump_chain(arm ? aarch64_encoding : x86_64_encoding, code.as<std::byte>(), offsets, jump);
  Offsets visited;
  for (const std::byte* at = code.data() + offsets[0]; at != nullptr && visited.size() <= 300;
       at = arm ? follow_aarch64(at) : follow_x86_64(at)) {
    visited.push_back(static_cast<std::size_t>(at - code.data()));
  }
  CHECK(visited == offsets);
}

TEST_CASE("generated code runs, and is never writable and executable") {
  const JumpChain chain(64 * 1024, chain_offsets(1024, 1024, 64, Pattern::random, 5),
                        GENERATE(Jump::direct, Jump::indirect));
  chain.entry()();
  const auto entry = reinterpret_cast<std::uintptr_t>(chain.entry());
  std::string permissions;
  for (const std::string& line : split(read_file("/proc/self/maps"), '\n')) {
    const bool holds_entry = std::stoull(line, nullptr, 16) <= entry &&
                             entry < std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    if (holds_entry) permissions = split(line, ' ')[1];
  }
  CHECK(permissions == "r-xp");
}

struct CountedInterference : detail::Interference {
  void happen() override { ++count; }
  int count = 0;
};

TEST_CASE("every built-in balances start and stop, times each phase and calls interfere") {
  int workloads = 0;
  for (const auto* entry = detail::registrations; entry != nullptr; entry = entry->next) {
    INFO(entry->name);
    Values small;
    for (const Parameter& parameter : entry->declare().parameters) {
      if (parameter.name == "size" && parameter.default_value > Value(MiB)) small["size"] = MiB;
    }
    Instance instance(entry->name, small);
    CountedInterference interference;
    try {
      const detail::Ledger& ledger = instance.run(&interference);
      CHECK(!(ledger.misused || ledger.running));
      CHECK(interference.count > 0);
      CHECK(std::ranges::count(ledger.tallies, 0U, &detail::Tally::segments) == 0);
      ++workloads;
    } catch (const Skip& skip) {
      WARN(entry->name << " cannot run here: " << skip.what());
    }
  }
  CHECK(workloads >= 9);
}

TEST_CASE("chases and trashers count their operations") {
  const auto operations = [](const std::string& name, const Values& values) {
    return Instance(name, values).run().tallies[0].operations;
  };
  CHECK(operations("pointer-chase", {{"size", 16 * KiB}, {"rounds", 3UL}}) == 768);
  CHECK(operations("pointer-chase", {{"size", 0UL}}) == 0);
  CHECK(operations("page-chase", {{"pages", 10UL}, {"allocated", 4 * MiB}, {"rounds", 2UL}}) == 20);
  CHECK(operations("jump-chase", {{"size", 4 * KiB}, {"stride", 16UL}}) == 256);
  CHECK(operations("data-chain", {{"accessed", 4 * KiB}, {"granularity", 4UL}, {"access", "write"}}) == 1024);
  CHECK(operations("code-chain", {{"accessed", 0UL}}) == 0);
  CHECK(operations("tlb-chain", {{"pages", 33UL}}) == 33);
  CHECK(operations("branch-chain", {{"branches", 65UL}}) == 65);
  CHECK(operations("stream", {{"size", 4 * KiB}}) == 4096);
}

TEST_CASE("impossible chains are skipped with the reason") {
  CHECK_THROWS_WITH(Instance("data-chain", {{"allocated", KiB}, {"accessed", MiB}}).needs(),
                    Says("larger than allocated"));
  CHECK_THROWS_WITH(Instance("data-chain", {{"accessed", 32UL}}).needs(), Says("smaller than granularity"));
  CHECK_THROWS_WITH(Instance("code-chain", {{"granularity", 8UL}, {"jump", "indirect"}}).needs(),
                    Says("jump takes"));
  CHECK_THROWS_WITH(Instance("pointer-chase", {{"stride", 12UL}}).needs(), Says("multiple of 8"));
  CHECK_THROWS_WITH(Instance("page-chase", {{"allocated", KiB}}).needs(), Says("fewer pages"));
}

}  // namespace
}  // namespace rib::test
