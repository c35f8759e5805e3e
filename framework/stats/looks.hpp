#pragma once

// A study may look at its runs again and again, and stop when it knows. It looks only at planned numbers of
// runs, and shares one error rate out among the looks, so looking again adds no false answers.

#include <cstddef>
#include <cstdint>

#include "base/structure.hpp"

namespace rib {

/// The looks are numbered from 0.
inline std::uint64_t runs_at_look(std::size_t look) {
  std::uint64_t rounds = 2;
  for (; look > 0; --look) rounds += (rounds + 2) / 3;
  return rounds * placing::offsets;
}

/// The share of the error rate for the look at so many runs. One that the end of the budget brings forward
/// has the share of the look that it replaces. The shares of all looks add up to 1.
inline double share_of_look(std::size_t runs) {
  std::size_t look = 0;
  while (runs_at_look(look) < runs) ++look;
  const auto place = static_cast<double>(look + 3);
  return 3 / (place * (place + 1));
}

}  // namespace rib
