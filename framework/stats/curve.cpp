#include "stats/curve.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace rib {

Curve::Curve(std::vector<Knot> knots, Axis axis) : axis_(axis) {
  if (knots.empty()) throw std::logic_error("a curve needs a point");
  std::ranges::sort(knots, {}, &Knot::x);
  knots_ = std::make_shared<const std::vector<Knot>>(std::move(knots));
}

double Curve::at(double x) const {
  const auto above = std::ranges::upper_bound(knots(), x, {}, &Knot::x);
  if (above == knots().begin()) return above->y;
  const Knot& below = *(above - 1);
  if (above == knots().end() || x == below.x) return below.y;
  const double share = axis_ == Axis::logarithmic && below.x > 0
                           ? std::log(x / below.x) / std::log(above->x / below.x)
                           : (x - below.x) / (above->x - below.x);
  return std::lerp(below.y, above->y, share);
}

}  // namespace rib
