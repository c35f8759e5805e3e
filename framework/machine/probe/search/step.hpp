#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// The next number of the form m * 2^k with m up to 16: every integer to 16, then 18, 20, ... 32, 36, 40 and
/// so on. Capacities are built like that (12, 44, 72, 96, 1536); what a neighbour leaves over seldom is.
std::size_t next_capacity(std::size_t count);

/// Whether three times at equal distances are level and then rise.
bool is_corner(double before_cycles, double at_cycles, double after_cycles);

/// Walks that differ only in how many places they have.
struct Family {
  std::function<Walk(std::size_t count)> walk;
  std::size_t least = 2;
  std::size_t most = 0;
  std::string_view places;  ///< what is counted, for messages
  std::string_view curve;   ///< where the times are recorded, if anywhere
  /// The same count without the pressure that is examined. A step that it has too is passed over.
  std::function<Walk(std::size_t count)> control;
  /// How much slower half as many places again must be. A lower step is passed over.
  double least_ratio = 1.12;
  /// Nothing else slows these walks up to `most`, so the time there is the least that a miss can cost. A rise
  /// that is too small for such misses is passed over.
  bool has_one_step = false;
};

/// The largest count before the first step in time. Throws Inconclusive unless the time is level up to that
/// count, rises immediately after it, and stays up.
std::size_t find_step(Observer& observer, const Family& family);

/// A soft knee has small corners too, which `find_step` may return. This throws Inconclusive unless the last
/// quarter of the places adds almost no misses, and the next capacity as many as any replacement policy
/// would.
void require_square_knee(Observer& observer, const Family& family, std::size_t count);

}  // namespace rib::probe
