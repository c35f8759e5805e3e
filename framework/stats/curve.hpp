#pragma once

#include <memory>
#include <vector>

namespace rib {

/// Straight lines between measured points. It assumes no shape, so it may fall as well as rise.
class Curve {
 public:
  struct Knot {
    double x = 0;
    double y = 0;
  };
  /// On a logarithmic axis, a line that begins at or below 0 is still drawn against x itself.
  enum class Axis { linear, logarithmic };

  /// Takes at least one knot, in any order.
  explicit Curve(std::vector<Knot> knots, Axis axis = Axis::logarithmic);

  /// Beyond the knots it stays at the nearest.
  [[nodiscard]] double at(double x) const;
  [[nodiscard]] bool covers(double x) const { return x >= knots().front().x && x <= knots().back().x; }
  /// In rising order of x.
  [[nodiscard]] const std::vector<Knot>& knots() const { return *knots_; }

 private:
  std::shared_ptr<const std::vector<Knot>> knots_;  ///< shared, so that many stations can copy one model
  Axis axis_;
};

}  // namespace rib
