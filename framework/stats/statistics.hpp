#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <span>
#include <string_view>
#include <vector>

#include "base/quantile.hpp"

namespace rib {

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// A figure with its interval. What cannot be known is `unknown`.
struct Estimate {
  double value = unknown;
  double low = unknown;
  double high = unknown;

  [[nodiscard]] bool known() const { return std::isfinite(value); }
  [[nodiscard]] Estimate times(double factor) const { return {value * factor, low * factor, high * factor}; }
  [[nodiscard]] bool has_interval() const { return std::isfinite(low) && std::isfinite(high); }
};

/// The median of `numerators[i] / denominators[i]`; unknown if most denominators are zero.
double median_ratio(std::span<const double> numerators, std::span<const double> denominators);

/// The 99th percentile of values that are too many to keep.
class Tail {
 public:
  /// Exactly so many values are to be added.
  explicit Tail(std::size_t count) : count_(count) {}

  void add(double value);
  /// As `quantile` would give it.
  [[nodiscard]] double p99() const;

 private:
  [[nodiscard]] double place() const { return 0.99 * static_cast<double>(count_ - 1); }

  std::size_t count_;
  std::priority_queue<double, std::vector<double>, std::greater<>> largest_;
};

/// The chance that an interval misses its truth, unless a study says otherwise.
inline constexpr double usual_error = 0.05;

struct Spread {
  double count = 0;
  double mean = unknown;
  double deviation = unknown;    ///< the sample standard deviation
  double correlation = unknown;  ///< of neighbouring values; unknown if they are too few to show any

  /// How many independent values they are worth, for an interval of this confidence. This is the one rule for
  /// drift.
  [[nodiscard]] double worth(double confidence = 1 - usual_error) const;
  [[nodiscard]] double squared_error(double confidence = 1 - usual_error) const {
    return deviation * deviation / worth(confidence);
  }
  /// Half of Student's interval for the mean.
  [[nodiscard]] double reach(double confidence) const;
};
/// The values are in the order of their measurement.
Spread spread_of(std::span<const double> values);
Spread log_spread_of(std::span<const double> values);

/// The multiple of the standard error that a two-sided Student interval reaches.
double student_factor(double degrees_of_freedom, double confidence = 0.95);

// The one estimator. It combines one figure from each run, with an interval from the spread between them. One
// run gives none.

Estimate arithmetic_estimate(std::span<const double> runs, double confidence = 1 - usual_error);

/// What else is known of the runs.
struct RunKind {
  bool has_outliers = false;  ///< now and then a process is slow for all its life, and that is to be left out
  bool is_placed = false;     ///< they took turns among code placements
};

/// For times and ratios, which vary by factors. `resolution` is the relative error that every run may have
/// alike, and that no number of runs removes. Unknown if any run is.
Estimate geometric_estimate(std::span<const double> runs, double resolution = 0,
                            double confidence = 1 - usual_error, RunKind kind = {});

/// The mean, median, stddev and cv, under those names and in that order.
std::vector<std::pair<std::string_view, double>> aggregates_of(const std::vector<double>& values);

}  // namespace rib
