#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <rib/declaration.hpp>
#include <rib/ticks.hpp>
#include <vector>

namespace rib::detail {

/// What happens when a workload calls `Meter::interfere`.
class Interference {
 public:
  virtual ~Interference() = default;
  virtual void happen() = 0;
};

/// The sum of one phase's segments in one sample.
struct Tally {
  Ticks ticks = 0;
  std::uint64_t operations = 0;
  std::uint64_t segments = 0;
};

/// The harness's side of a Meter: what one call of `run` did. It allocates only when it is made.
struct Ledger {
  Ledger(const Declaration& declared, double rate)
      : declaration(declared),
        ticks_per_ns(rate),
        tallies(std::max<std::size_t>(declared.phases.size(), 1)),
        figures(tallies.size() * declared.figures.size()) {}

  void clear() {
    std::fill(tallies.begin(), tallies.end(), Tally{});
    std::fill(figures.begin(), figures.end(), std::numeric_limits<double>::quiet_NaN());
    phase = 0;
    interferences = 0;
    running = misused = false;
  }

  Ticks started = 0;
  std::size_t phase = 0;
  std::uint64_t interferences = 0;
  bool running = false;
  bool misused = false;  ///< a stop without a start, or a start, phase or interfere while running
  Interference* interference = nullptr;
  const Declaration& declaration;
  double ticks_per_ns;
  std::vector<Tally> tallies;   ///< one for each phase
  std::vector<double> figures;  ///< for each phase, one for each figure; NaN when not reported
};

}  // namespace rib::detail
