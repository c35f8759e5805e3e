#pragma once

#include <string>
#include <utility>
#include <vector>

#include "report/chart.hpp"

namespace rib {

/// A labelled place on an axis.
struct Tick {
  double position;
  std::string label;
};

/// Places x values along the picture. A doubling sweep is spaced evenly, with its 0 one step to the left,
/// which gnuplot's own logarithmic axis cannot show.
class XScale {
 public:
  explicit XScale(const Chart& chart);

  [[nodiscard]] double position(double x) const;
  [[nodiscard]] std::pair<double, double> range() const;
  [[nodiscard]] std::vector<Tick> ticks() const;

 private:
  const Chart& chart_;
  std::vector<double> values_;  ///< ascending, each once
  double least_positive_ = 0;
  bool logarithmic_ = false;
};

/// The y axis: logarithmic when the values span more than a factor of eight.
struct YScale {
  explicit YScale(const Chart& chart);

  bool logarithmic = false;
  double low = 0;
  double high = 0;
  std::vector<Tick> ticks;
};

}  // namespace rib
