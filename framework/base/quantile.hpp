#pragma once

#include <vector>

namespace rib {

/// The value that this share of `values` lies below, interpolated. NaNs are left out; NaN if nothing else is.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);

}  // namespace rib
