#pragma once

#include <algorithm>
#include <cstddef>

namespace rib::probe {

/// How much a structure holds: one number, or a range whose `high` is at most twice its `low`.
struct Capacity {
  std::size_t usable = 0;
  std::size_t low = 0;
  std::size_t high = 0;
  /// A range around what looks like a sharp step, as when a neighbour holds a few entries. Later attempts may
  /// well be exact.
  bool is_steep = false;

  static Capacity exactly(std::size_t count) { return {count, count, count}; }
  [[nodiscard]] bool is_exact() const { return low == high; }
  /// So many places that nearly all of them miss.
  [[nodiscard]] std::size_t far_beyond() const { return std::max(3 * usable, 2 * high); }
};

}  // namespace rib::probe
