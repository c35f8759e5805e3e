#pragma once

// The order in which the copies of a program take their turns, as plain arithmetic.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "plan/protocol.hpp"

namespace rib {

/// Turns that one copy takes in a row.
struct Block {
  std::size_t arm = 0;
  std::uint64_t turns = 0;
  std::uint64_t treated = 0;  ///< the first so many begin with the arm's treatment

  bool operator==(const Block&) const = default;
};

/// Where only some turns are treated, so many of them come in a row.
inline constexpr std::uint64_t sparse_block = 8;

/// Before one turn in so many, an interference takes no more than `allowed_ns` for each turn.
inline std::uint64_t every_for(double interference_ns, double allowed_ns) {
  return std::bit_ceil(static_cast<std::uint64_t>(std::ceil(interference_ns / allowed_ns)));
}

/// What is repeated until every copy has ended. Each arm gets as many turns, of which one in `every` is
/// treated.
inline std::vector<Block> round_of(const Protocol& protocol, std::span<const std::size_t> order,
                                   std::uint64_t every) {
  // Copies cool each other. If they are treated alike that is fair, and the shortest blocks follow drift
  // best.
  const Arm& first = protocol.arms.front();
  const bool are_alike = std::ranges::all_of(protocol.arms, [&](const Arm& arm) {
    return arm.before == first.before && arm.accompanied == first.accompanied;
  });
  // Otherwise it would hide the treatment, so most treated turns must follow one of the same copy.
  constexpr std::uint64_t usual_block = 16;
  const std::uint64_t treated = are_alike ? 1 : every == 1 ? usual_block : sparse_block;
  std::vector<Block> round;
  for (const std::size_t arm : order) round.push_back({arm, are_alike ? every : treated, treated});
  if (are_alike || every == 1) return round;

  // The treatments reach every copy through the shared caches. Side by side, they cool an untreated one once.
  std::ranges::stable_partition(
      round, [&](const Block& block) { return protocol.arms[block.arm].before == Arm::Before::nothing; });
  // The other turns only bring the programs nearer their end, so they alternate closely.
  constexpr std::uint64_t plain_block = 2;
  for (std::uint64_t turn = 0; turn < treated * (every - 1); turn += plain_block) {
    for (const std::size_t arm : order) round.push_back({arm, plain_block, 0});
  }
  return round;
}

/// The untreated turns that come before the first round, so that the treated ones fall anywhere in the
/// program and not always on its start-up. They leave room for those in a program of so many `turns`.
inline std::span<const Block> lead_of(std::span<const Block> round, std::size_t arms, std::uint64_t turns,
                                      std::uint64_t chance) {
  const std::span<const Block> plain = round.subspan(arms);
  if (plain.empty()) return {};
  const std::uint64_t spare = turns - std::min(turns, round.front().treated);
  const std::uint64_t most = std::min<std::uint64_t>(plain.size() / arms, spare / plain.front().turns);
  return plain.first(arms * (chance % (most + 1)));
}

}  // namespace rib
