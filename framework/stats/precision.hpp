#pragma once

#include <cstdint>
#include <span>

#include "stats/summary.hpp"

namespace rib {

inline constexpr std::uint64_t pilot_runs = 10;
inline constexpr std::uint64_t most_precision_runs = 1000;

/// The runs, with the pilot's, after which every row's interval should lie within `precision` (0.02 for 2%)
/// of its slowdown, or of its time if it has none. Only each row's first `pilot_runs` count. Deciding once
/// keeps the coverage; stopping when an interval first looks narrow would favour lucky streaks.
std::uint64_t runs_for_precision(std::span<const PointSummary> rows, double precision);

/// For a figure that is worked out from several slowdowns. Unknown after one run.
double standard_error_of_slowdown(const PointSummary& row);

/// How far a fit may be out, from its errors on observations that were each left out of it in turn.
double bound_of_held_out(std::vector<double> errors);

}  // namespace rib
