#pragma once

#include "stats/verdict.hpp"

namespace rib {

/// 1 if a long run's ratio lies above what the short runs allow for its placement, -1 if below, and otherwise
/// 0. Long run n has placement n, and short run n has placement n + 1.
int departure_of(double long_ratio, std::size_t long_run, const RunRatios& short_runs, double tolerance);

}  // namespace rib
