#include "queueing/resource_model.hpp"

#include <algorithm>

namespace rib {
namespace {

using Axis = Curve::Axis;

Curve curve_of(const std::vector<ResourceModel::Point>& points, double Estimate::*part, Axis axis) {
  std::vector<Curve::Knot> knots;
  knots.reserve(points.size());
  for (const ResourceModel::Point& point : points) knots.push_back({point.degree, point.ns.*part});
  return Curve(knots, axis);
}

std::vector<double> held_out_errors(const Curve& curve, Axis axis) {
  const std::vector<Curve::Knot>& knots = curve.knots();
  std::vector<double> errors;
  for (std::size_t i = 1; i + 1 < knots.size(); ++i) {
    const double predicted = Curve({knots[i - 1], knots[i + 1]}, axis).at(knots[i].x);
    if (knots[i].y > 0) errors.push_back(std::abs(predicted / knots[i].y - 1));
  }
  return errors;
}

Axis better_axis(const std::vector<ResourceModel::Point>& points) {
  const auto error = [&](Axis axis) {
    return spread_of(held_out_errors(curve_of(points, &Estimate::value, axis), axis)).mean;
  };
  return error(Axis::logarithmic) < error(Axis::linear) ? Axis::logarithmic : Axis::linear;
}

}  // namespace

ResourceModel::ResourceModel(const std::vector<Point>& points) : ResourceModel(points, better_axis(points)) {}

ResourceModel::ResourceModel(const std::vector<Point>& points, Axis axis)
    : axis_(axis),
      value_(curve_of(points, &Estimate::value, axis)),
      low_(curve_of(points, &Estimate::low, axis)),
      high_(curve_of(points, &Estimate::high, axis)) {}

Estimate ResourceModel::at(double degree) const {
  if (!covers(degree)) return {value_.at(degree)};
  return {value_.at(degree), low_.at(degree), high_.at(degree)};
}

ResourceModel::HeldOut ResourceModel::held_out() const {
  const std::vector<double> errors = held_out_errors(value_, axis_);
  if (errors.empty()) return {};
  return {median(errors), std::ranges::max(errors)};
}

}  // namespace rib
