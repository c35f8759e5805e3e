#pragma once

// Capacities whose time rises over a span of counts, as it does where sets are chosen by a hash or the
// replacement is far from LRU.

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "machine/probe/search/capacity.hpp"

namespace rib::probe {

/// Fewer misses than this share of the steps count as none.
inline constexpr double negligible_share = 0.03;

/// Were `count` the capacity, at least this share of the time that twice as many places add would be there
/// at the next capacity.
double least_edge_share(std::size_t count);

/// A time against a count.
struct Series {
  std::function<double(std::size_t count)> cycles;
  std::size_t least = 0;
  std::size_t most = 0;
  double rise_cycles = 0;   ///< the knee is where the time first lies this far above that of `least`
  std::string_view places;  ///< what is counted, for messages
};

/// The share of steps that miss, at each capacity from half to twice the count at which a series rises.
class Knee {
 public:
  /// Measures it. Throws Inconclusive if the series has none.
  explicit Knee(Series series);

  [[nodiscard]] double hit_cycles() const { return hit_cycles_; }
  /// The count at which half of the steps miss.
  [[nodiscard]] double half_count() const;

  /// A structure holds at least as many places as hit in one round, and that much is usable. Nothing bounds
  /// it as surely from above, since a walk may not reach every entry; the range goes to one and a half times
  /// `half_count`, and never less than one and a quarter. Throws Inconclusive if that spans more than a
  /// doubling.
  [[nodiscard]] Capacity range() const;
  /// The same for a quantity that is never exact, so that no ballot waits for a sharper answer.
  [[nodiscard]] Capacity firm_range() const;
  /// Exact if nothing misses at one capacity and the time rises steeply right after it; otherwise `range`.
  [[nodiscard]] Capacity capacity() const;

 private:
  struct Point {
    std::size_t count = 0;
    double share = 0;
  };

  [[nodiscard]] std::size_t find_rise() const;
  [[nodiscard]] double share_of(double cycles) const;
  /// The index of the last point at which no step misses.
  [[nodiscard]] std::size_t last_clean() const;

  Series series_;
  double hit_cycles_ = 0;
  double miss_cycles_ = 0;
  std::vector<Point> points_;
};

}  // namespace rib::probe
