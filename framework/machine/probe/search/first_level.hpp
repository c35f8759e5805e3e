#pragma once

#include <cstddef>

#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

struct CacheShape {
  std::size_t ways = 0;
  std::size_t way_bytes = 0;

  [[nodiscard]] std::size_t bytes() const { return ways * way_bytes; }
  auto operator<=>(const CacheShape&) const = default;
};

/// A cache of some thousands of decoded instructions holds less than this of the dense blocks. Its step looks
/// just like an L1i's, so the search starts above it.
inline constexpr std::size_t least_l1i_bytes = std::size_t{16} * 1024;

/// One attempt at the L1d (with loads) or the L1i (with mispredicted jumps). Places one way apart compete for
/// one set, so as many fit as there are ways: as many at twice that distance, and twice as many at half of
/// it. A walk that fills all ways then has to confirm the size.
CacheShape find_first_level(Observer& observer, Walk::Kind kind);

/// One attempt with fenced jumps. A fence may leave the step too low, so failing that, one without. Sets
/// that keep a line too many now and then can pass every check by luck, so `ballot` hears of each refuted
/// shape.
CacheShape find_l1i(Observer& observer, Ballot<CacheShape>& ballot);

/// One attempt: overfills a set of the L1d, and moves every second place until it leaves that set.
/// Prefetching a neighbouring line cannot relieve a conflict, so it does not inflate the answer.
std::size_t find_line_bytes(Observer& observer, const CacheShape& l1d);

}  // namespace rib::probe
