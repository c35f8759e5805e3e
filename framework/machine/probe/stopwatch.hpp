#pragma once

#include <algorithm>

#include "platform/timer.hpp"

namespace rib::probe {

/// Turns ticks into time, without what reading the timer adds.
class Stopwatch {
 public:
  Stopwatch();

  template <class Body>
  [[nodiscard]] double ns(const Body& body) const {
    const Ticks start = tick();
    body();
    const Ticks ticks = tick() - start;
    return std::max(static_cast<double>(ticks) - floor_ticks_, 1.0) / ticks_per_ns_;
  }

 private:
  double ticks_per_ns_;
  double floor_ticks_;
};

}  // namespace rib::probe
