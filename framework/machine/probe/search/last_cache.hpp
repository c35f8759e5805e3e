#pragma once

// How much of the last cache a program can use. The probe and the conditions both take it from here.

#include <cstdint>
#include <functional>
#include <vector>

#include "machine/probe/search/machine.hpp"

namespace rib::probe {

/// More than any first cache holds, and less than any second one.
inline constexpr std::uint64_t least_trashed_bytes = std::uint64_t{128} << 10;
inline constexpr std::uint64_t most_trashed_bytes = std::uint64_t{1} << 30;

/// One reading. Other cores and guests move it from moment to moment.
struct LastCache {
  struct Point {
    std::uint64_t bytes = 0;
    double ns = 0;
    double from_memory = 0;  ///< its time as a share of that from memory
  };

  std::vector<Point> curve;  ///< a little data, visited again after doubling amounts of other data
  /// The largest working set that takes under half of memory's time to visit again, to a quarter of a
  /// doubling.
  std::uint64_t usable_bytes = 0;
  std::uint64_t low_bytes = 0;   ///< the largest amount on the curve that did so
  std::uint64_t high_bytes = 0;  ///< and the next; 0 if even the last amount did so
};

LastCache measure_last_cache(const std::function<Revisit(std::uint64_t bytes)>& revisit,
                             std::uint64_t most_bytes);

}  // namespace rib::probe
