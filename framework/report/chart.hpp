#pragma once

#include <string>
#include <vector>

#include "stats/statistics.hpp"
#include "store/records.hpp"

namespace rib {

/// What a picture shows. Scales, ticks and colours are chosen when it is drawn.
struct Chart {
  struct Axis {
    std::string label;
    Column::Unit unit = Column::Unit::none;
  };
  struct Dot {
    double x = 0;
    Estimate y;
    double idle = unknown;  ///< the idle control, drawn dashed
  };
  struct Curve {
    std::string name;
    std::vector<Dot> dots;
  };
  /// A labelled vertical line, such as a cache's size. It is left out if it lies outside the data.
  struct Mark {
    double x = 0;
    std::string label;
  };
  /// A stretch of one bar along x.
  struct Part {
    std::string name;
    double length = 0;
  };
  /// A box of a flame graph. It stands on the one that calls it.
  struct Flame {
    std::string name;
    std::size_t depth = 0;
    double begin = 0;
    double length = 0;
  };
  /// One row of a heat map, with a value for each category.
  struct GridRow {
    std::string name;
    std::vector<double> values;
  };

  std::string name;  ///< what its files are named after
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;                               ///< a ratio gets a line at 1
  std::vector<std::string> categories;  ///< if there are any, x is an index into them
  std::string legend;                   ///< what tells the curves apart
  std::vector<Curve> curves;
  std::vector<Mark> marks;
  std::vector<Part> parts;    ///< if there are any, the picture is that bar, and has no curves
  std::vector<GridRow> grid;  ///< likewise, for a heat map of ratios
  std::vector<Flame> flames;  ///< likewise, for a flame graph of times
  double limit = unknown;     ///< a gate's, as a line across the curves
};

}  // namespace rib
