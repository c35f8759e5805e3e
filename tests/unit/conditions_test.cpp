// The search for the conditions, on machines whose caches are known.

#include <cmath>

#include "machine/conditions/search.hpp"
#include "machine/probe/search/last_cache.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// A core with 32 KiB and then `l2_bytes` of its own, which keep the latest lines, before a shared cache that
/// replaces lines at random. A line that was used several times is `loyalty` times as safe there.
struct SimulatedCanary : Canary {
  SimulatedCanary(double own, double shared, double favour = 1)
      : l2_bytes(own), l3_bytes(shared), loyalty(favour) {}

  [[nodiscard]] double from_memory(double bytes, double safety) const {
    return bytes <= l2_bytes ? 0 : 1 - std::exp(-(bytes - l2_bytes) / (l3_bytes * safety + 1));
  }
  Reading after(const Trashing& trashing, int passes, int samples) override {
    trashings += samples;
    const auto bytes = static_cast<double>(trashing.data_bytes + trashing.code_bytes);
    most_trashed = std::max(most_trashed, bytes);
    const double ns =
        bytes <= l2_bytes ? 4 : std::lerp(15.0, 100.0, from_memory(bytes, passes > 1 ? loyalty : 1));
    const double disturbance = trashing.data_bytes == disturbed_bytes ? 100 : 0;
    return {{ns + disturbance, ns}, {100, 100}};
  }

  double l2_bytes;
  double l3_bytes;
  double loyalty;
  std::uint64_t disturbed_bytes = 0;
  double most_trashed = 0;
  int trashings = 0;
};

TEST_CASE("the conditions follow from the caches that are observed") {
  const double l2 = GENERATE(256.0 * KiB, 1280.0 * KiB, 2.0 * MiB);
  const double l3 = GENERATE(24.0 * MiB, 60.0 * MiB);
  const double loyalty = GENERATE(1.0, 3.0);
  CAPTURE(l2, l3, loyalty);
  SimulatedCanary canary(l2, l3, loyalty);
  const Conditions found = find_conditions(canary, 4 * GiB);
  CHECK(static_cast<double>(found.llc_bytes) == Approx(0.55 * l3).epsilon(0.3));
  CHECK(static_cast<double>(found.core_bytes) >= 2 * l2);
  CHECK(canary.from_memory(1.5 * static_cast<double>(found.core_bytes), loyalty) < 0.4);
  CHECK(canary.from_memory(static_cast<double>(found.cold_bytes), loyalty) > 0.98);
  CHECK(canary.most_trashed < 12 * l3 * loyalty);
}

TEST_CASE("one disturbed reading does not shrink the LLC, and a machine without a shared cache has one too") {
  SimulatedCanary calm(512 * KiB, 24 * MiB);
  SimulatedCanary disturbed = calm;
  disturbed.disturbed_bytes = 4 * MiB;
  CHECK(find_conditions(disturbed, GiB).llc_bytes == find_conditions(calm, GiB).llc_bytes);

  SimulatedCanary small(1 * MiB, 0);
  const Conditions found = find_conditions(small, GiB);
  CHECK(static_cast<double>(found.llc_bytes) == Approx(1.25 * MiB).epsilon(0.21));
  CHECK(found.core_bytes < found.llc_bytes);
  CHECK(found.cold_bytes >= 2 * MiB);
}

TEST_CASE("the conditions take the LLC from the probe's measurement of the last cache") {
  SimulatedCanary canary(512 * KiB, 24 * MiB);
  const probe::LastCache cache =
      probe::measure_last_cache([&](std::uint64_t bytes) { return canary.revisit(bytes, 1); }, GiB);
  CHECK(cache.low_bytes == 8 * MiB);
  CHECK(cache.high_bytes == 16 * MiB);
  CHECK(find_conditions(canary, GiB).llc_bytes == cache.usable_bytes);
}

TEST_CASE("conditions that were found while memory was short are not used again") {
  SimulatedCanary canary(512 * KiB, 24 * MiB);
  const FoundConditions sound = find_conditions(canary, GiB);
  CHECK_FALSE(sound.is_doubtful);
  // At 64 MiB the canary is cold once, but not twice in a row.
  FoundConditions cramped = find_conditions(canary, GENERATE(std::uint64_t{0}, 4 * MiB, 32 * MiB, 64 * MiB));
  CHECK(cramped.is_doubtful);
  const FoundConditions next = choose_conditions(std::vector{encode_conditions(cramped)}, canary, GiB);
  CHECK(next.is_new);
  CHECK(encode_conditions(next) == encode_conditions(sound));
}

TEST_CASE("kept conditions are checked with a few trashings, and replaced if they are unsound") {
  SimulatedCanary canary(512 * KiB, 24 * MiB);
  const std::string sound = encode_conditions(find_conditions(canary, GiB));
  canary.trashings = 0;
  CHECK_FALSE(choose_conditions(std::vector{sound}, canary, GiB).is_new);
  CHECK(canary.trashings == Canary::few_samples);
  CHECK_FALSE(choose_conditions(std::vector{sound}, canary, 4 * MiB).is_new);
  CHECK(canary.trashings == Canary::few_samples);

  const std::string bad =
      GENERATE("", "0 0 0", "1 1 1", "x", "8388608 1048576", "-1 -1 -1", "8388608 1048576 8388608");
  CAPTURE(bad);
  const FoundConditions found = choose_conditions(std::vector{bad}, canary, GiB);
  CHECK(found.is_new);
  CHECK(encode_conditions(found) == sound);
  CHECK_FALSE(choose_conditions(std::vector{bad, sound}, canary, GiB).is_new);
}

TEST_CASE("a cache that outlasts the most trashing is searched once, and said to be there every time") {
  SimulatedCanary canary(2 * MiB, 2.0 * GiB);
  const FoundConditions first = find_conditions(canary, GiB);
  CHECK_FALSE((first.is_cold || first.is_doubtful));
  const FoundConditions next = choose_conditions(std::vector{encode_conditions(first)}, canary, GiB);
  CHECK_FALSE((next.is_cold || next.is_new));
}

}  // namespace
}  // namespace rib::test
