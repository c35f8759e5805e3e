#pragma once

#include <vector>

#include "stats/curve.hpp"
#include "stats/statistics.hpp"

namespace rib {

/// A duration as a function of the degree to which a resource is used.
class ResourceModel {
 public:
  struct Point {
    double degree = 0;
    Estimate ns;
  };
  /// Relative errors in predicting each inner point from the others. Unknown with fewer than three points.
  struct HeldOut {
    double median = unknown;
    double worst = unknown;
  };

  /// Takes at least one point, each at another degree. Of the two axes it uses the one that predicts
  /// held-out points better.
  explicit ResourceModel(const std::vector<Point>& points);
  ResourceModel(const std::vector<Point>& points, Curve::Axis axis);

  /// Beyond the measured degrees it gives the nearest one's duration, without an interval.
  [[nodiscard]] Estimate at(double degree) const;
  [[nodiscard]] bool covers(double degree) const { return value_.covers(degree); }
  [[nodiscard]] Curve::Axis axis() const { return axis_; }
  [[nodiscard]] HeldOut held_out() const;

  /// The duration, and the two ends of its interval, which are unknown for a single run.
  [[nodiscard]] const Curve& value() const { return value_; }
  [[nodiscard]] const Curve& low() const { return low_; }
  [[nodiscard]] const Curve& high() const { return high_; }

 private:
  Curve::Axis axis_;
  Curve value_;
  Curve low_;
  Curve high_;
};

}  // namespace rib
