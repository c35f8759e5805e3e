// The probe's side that faces the host: what it declares, and walks on its memory.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <rib/declaration.hpp>

#include "machine/probe/declared.hpp"
#include "machine/probe/hardware.hpp"
#include "platform/mapping.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

using probe::Property;
using probe::Result;

TEST_CASE("declared TLBs are read from each vendor's leaves") {
  using Leaves = std::map<std::pair<std::uint32_t, std::uint32_t>, std::array<std::uint32_t, 4>>;
  const auto read = [](const Leaves& leaves) {
    return probe::declared_tlbs([&](std::uint32_t leaf, std::uint32_t subleaf) {
      return leaves.contains({leaf, subleaf}) ? probe::CpuidRegisters(leaves.at({leaf, subleaf}))
                                              : std::nullopt;
    });
  };
  CHECK(read({}) == probe::DeclaredTlbs{});
  CHECK(read({{{0x80000005, 0}, {0, 0xff48ff40}}, {{0x80000006, 0}, {0, 0x6c004200}}}) ==
        probe::DeclaredTlbs{72, 3072, 64});
  CHECK(read({{{0x80000005, 0}, {0, 0xff60ff40}},
              {{0x80000006, 0}, {0, 0x60804040}},
              {{0x80000021, 0}, {1 << 14}}}) == probe::DeclaredTlbs{96, 4096, 64});
  CHECK(read({{{0x80000005, 0}, {0, 0xff60ff40}}, {{0x80000006, 0}, {0, 0x60804040}}}) ==
        probe::DeclaredTlbs{96, 4096, 64});
  CHECK(read({{{0x80000005, 0}, {}},
              {{0x80000006, 0}, {}},
              {{0x18, 0}, {5, 0x00080001, 32, 0x22}},
              {{0x18, 1}, {0, 0x0010000f, 1, 0x25}},  // for stores
              {{0x18, 2}, {0, 0x00060001, 16, 0x24}},
              {{0x18, 3}, {0, 0x00040006, 8, 0x24}},  // for huge pages
              {{0x18, 4}, {0, 0x00080007, 128, 0x43}},
              {{0x18, 5}, {0, 0x00080009, 128, 0x43}}}) == probe::DeclaredTlbs{96, 2048, 256});
  CHECK(read({{{2, 0}, {0x76036301, 0x00f0b6ff, 0x800000b5, 0x00c30000}}}) ==
        probe::DeclaredTlbs{64, 1536, 128});
}

TEST_CASE("declared values stand beside the measured ones, and contradictions are named") {
  Result result{.findings = {{"line_size", "bytes", 64},
                             {"l2_ways", "ways", 8},
                             {"l2_size", "bytes", {}, {}, {}, {}, {}, "why"},
                             {"l3_usable", "bytes", 4 * MiB, 3 * MiB, 6 * MiB, {}, {}, "", true},
                             {"l1d_ways", "ways", 8},
                             {"itlb1_entries", "entries", 128}}};
  const std::vector<Cache> caches = {{"L1d", 32 * KiB, 0, 64}, {"L2", 512 * KiB, 16, 64}, {"L3", 32 * MiB}};
  probe::add_declared(result, caches, {.itlb1 = 64});
  CHECK(result.findings[0] == Property{"line_size", "bytes", 64, {}, {}, {}, 64});
  CHECK(result.findings[1] ==
        Property{"l2_ways", "ways", 8, {}, {}, {}, 16, "differs from the declared value"});
  CHECK(result.findings[2] == Property{"l2_size", "bytes", {}, {}, {}, {}, 512 * KiB, "why"});
  CHECK(result.findings[3].reason.empty());
  CHECK_FALSE(result.findings[4].declared);
  CHECK_THAT(result.findings[5].reason, Says("twice the declared value") && Says("thread's half"));
}

TEST_CASE("a range contradicts only a declared value outside it") {
  const Property range{"dtlb2_entries", "entries", 1728, 1536, 3072, {}, {}, "", true};
  const auto reason = [&](std::uint32_t declared) {
    Result result{.findings = {range}};
    probe::add_declared(result, {}, {.dtlb2 = declared});
    CHECK(result.findings[0].declared.has_value() == (declared > 0));
    return result.findings[0].reason;
  };
  for (const std::uint32_t declared : {0U, 1536U, 2048U, 3072U}) CHECK(reason(declared).empty());
  for (const std::uint32_t declared : {1024U, 4096U}) CHECK_THAT(reason(declared), Says("outside the range"));
}

TEST_CASE("the hardware runs every kind of routine") {
  using enum probe::Routine::Kind;
  probe::Hardware hardware(1 * MiB, {});
  for (const auto kind : {repeating_branch, random_branch, loads_around_nops, loads_around_zeroing,
                          straight_code, dense_code, flushed_code}) {
    const double ns = hardware.prepare_routine({kind, 128, 1})->ns_per_step(256);
    CHECK((std::isfinite(ns) && ns > 0));
  }
}

TEST_CASE("aliased pages share their frames in runs") {
  const Mapping pages = Mapping::aliased(5, 3);
  pages.data()[7] = std::byte{1};
  pages.data()[4 * page_bytes() + 7] = std::byte{2};
  std::vector<int> seen;
  for (std::size_t page = 0; page < 5; ++page)
    seen.push_back(std::to_integer<int>(pages.data()[page * page_bytes() + 7]));
  CHECK(seen == std::vector{1, 1, 1, 2, 2});
}

TEST_CASE("the hardware runs every kind of walk, and keeps to its memory") {
  using Kind = probe::Walk::Kind;
  probe::Hardware hardware(1 * MiB, {});
  const std::size_t page = hardware.page_bytes();
  // Blocks that touch: one that overran its room would wreck the next, and trap.
  for (const Kind kind :
       {Kind::loads, Kind::aliased_loads, Kind::jumps, Kind::stalled_jumps, Kind::fenced_jumps}) {
    const probe::Walk walk{kind, {128, 2 * page + 192, 64, 0}, 64};
    CHECK(std::isfinite(hardware.prepare(walk)->ns_per_step(100)));
  }
  const std::vector<std::size_t> offsets = {128, 1024};
  const std::vector<std::size_t> pages = {1, 2};
  const std::vector<double> times = hardware.ns_per_load({offsets, pages, 64, true, true, 2});
  CHECK(times.size() == 2);
  CHECK(std::ranges::min(times) > 0);
  CHECK_THROWS_WITH(hardware.reserve(2 * MiB), Says("only 1 MiB can be spared"));
  CHECK_THROWS_WITH(hardware.revisit(2 * MiB), Says("only 1 MiB can be spared"));
}

}  // namespace
}  // namespace rib::test
