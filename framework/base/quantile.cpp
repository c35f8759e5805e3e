#include "base/quantile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rib {

double quantile(std::vector<double> values, double share) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = place - std::floor(place);
  // Not as a difference, which two infinite values would make NaN.
  return beyond == 0 ? *below : (1 - beyond) * *below + beyond * *std::min_element(below + 1, values.end());
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

}  // namespace rib
