#pragma once

// One run's value of a contrast, from the samples of its two arms.

#include <span>

#include "base/structure.hpp"

namespace rib {

/// A median that resolves below `step`, the distance between the values that can be read. It is the mean of
/// the middle half and of what lies within a step of that. A time between two steps reads as either, each in
/// proportion to its nearness, and so comes out right.
double fine_median(std::span<const double> values, double step);

/// Sample i of one arm was taken in the same repeat as sample i of the other. Unknown if there are too few
/// samples for that kind, or the timer read nothing. A time is in ticks.
double contrast_of(const Contrast& contrast, std::span<const double> numerators,
                   std::span<const double> denominators, double step_ticks);

}  // namespace rib
