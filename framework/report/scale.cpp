#include "report/scale.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;

/// Without the trailing zeros that a table's columns have.
std::string tick_label(double value, Unit unit) {
  if (unit == Unit::bytes) return format_bytes(value);
  if (unit != Unit::ns) return fmt::format("{:.8g}", value);
  const auto [scale, name] = time_unit(value);
  return fmt::format("{:.5g} {}", value / scale, name);
}

/// Round values between `low` and `high`, five to ten of them.
std::vector<double> even_steps(double low, double high, Unit unit) {
  const double rough = (high - low) / 9;
  const double magnitude = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit == Unit::bytes      ? std::exp2(std::ceil(std::log2(rough)))
                      : rough <= 2 * magnitude ? 2 * magnitude
                      : rough <= 5 * magnitude ? 5 * magnitude
                                               : 10 * magnitude;
  std::vector<double> values;
  for (int i = 0; i < 20 && (std::ceil(low / step) + i) * step <= high; ++i)
    values.push_back((std::ceil(low / step) + i) * step);
  return values;
}

/// 1, 2, 5, 10, ... or fewer or more, as the span allows.
std::vector<double> decade_steps(double low, double high) {
  const double span = high / low;
  const std::vector<double> digits = span > 3000 ? std::vector<double>{1}
                                     : span > 30 ? std::vector<double>{1, 2, 5}
                                                 : std::vector<double>{1, 1.5, 2, 3, 5, 7};
  std::vector<double> values;
  for (auto exponent = static_cast<int>(std::floor(std::log10(low))); std::pow(10, exponent) <= high;
       ++exponent) {
    for (const double digit : digits) {
      const double value = digit * std::pow(10, exponent);
      if (value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

}  // namespace

XScale::XScale(const Chart& chart) : chart_(chart) {
  for (const Chart::Curve& curve : chart.curves) {
    for (const Chart::Dot& dot : curve.dots) values_.push_back(dot.x);
  }
  if (values_.empty()) values_.push_back(0);
  std::ranges::sort(values_);
  values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
  const auto positive = std::ranges::upper_bound(values_, 0.0);
  if (positive == values_.end() || values_.front() < 0 || !chart.categories.empty()) return;
  least_positive_ = *positive;
  const double middle = median({positive, values_.end()});
  logarithmic_ = values_.back() >= 4 * least_positive_ &&
                 (middle < 0.45 * (least_positive_ + values_.back()) || values_.end() - positive == 2);
}

double XScale::position(double x) const {
  if (!logarithmic_) return x;
  const double span = std::log2(values_.back() / least_positive_);
  return x > 0 ? std::log2(x) : std::log2(least_positive_) - std::max(1.0, span / 10);
}

std::pair<double, double> XScale::range() const {
  if (!chart_.categories.empty()) return {-0.5, static_cast<double>(chart_.categories.size()) - 0.5};
  const double first = position(values_.front());
  const double last = position(values_.back());
  const double margin = first < last ? (last - first) / 40 : 1;
  return {first - margin, last + margin};
}

std::vector<Tick> XScale::ticks() const {
  std::vector<Tick> ticks;
  ticks.reserve(chart_.categories.size());
  for (const std::string& category : chart_.categories)
    ticks.push_back({static_cast<double>(ticks.size()), category});
  if (!ticks.empty()) return ticks;

  std::vector<double> candidates = values_;
  if (values_.size() > 16 && logarithmic_) {
    candidates.assign(values_.front() == 0 ? 1 : 0, 0.0);
    for (auto power = static_cast<int>(std::ceil(std::log2(least_positive_)));
         std::exp2(power) <= values_.back(); ++power) {
      candidates.push_back(std::exp2(power));
    }
  } else if (values_.size() > 16) {
    candidates = even_steps(values_.front(), values_.back(), chart_.x.unit);
  }
  const double room = (range().second - range().first) / 13;  // for one label
  for (const double value : candidates) {
    if (ticks.empty() || position(value) - ticks.back().position >= room) {
      ticks.push_back({position(value), value == 0 ? "0" : tick_label(value, chart_.x.unit)});
    }
  }
  return ticks;
}

YScale::YScale(const Chart& chart) {
  const bool ratio = chart.y.unit == Unit::ratio;
  double least = ratio ? 1 : unknown;
  double most = std::fmax(least, chart.limit);
  double lowest_bound = unknown;
  double highest_bound = unknown;
  for (const Chart::Curve& curve : chart.curves) {
    for (const Chart::Dot& dot : curve.dots) {
      least = std::fmin(least, std::fmin(dot.y.value, dot.idle));
      most = std::fmax(most, std::fmax(dot.y.value, dot.idle));
      lowest_bound = std::fmin(lowest_bound, dot.y.low);
      highest_bound = std::fmax(highest_bound, dot.y.high);
    }
  }
  if (std::isnan(least)) least = most = 0;
  logarithmic = least > 0 && most > 8 * least;
  // The interval of two or three runs can be huge. It runs off the picture rather than flatten the curves.
  const double extent = std::max(most - least, 0.1 * std::abs(most));
  low = std::clamp(std::fmin(lowest_bound, least), logarithmic ? least / 2 : least - extent, least);
  high = std::clamp(std::fmax(highest_bound, most), most, most + extent);
  if (logarithmic) {
    low /= 1.1;
    high *= 1.2;
  } else {
    // Times start at 0, and ratios span at least 10%, so that noise does not look like an effect.
    const double margin =
        std::max({(high - low) / 20, ratio ? 0.05 - (high - low) / 2 : 0, high == low && !ratio ? 1.0 : 0});
    low = ratio || low < 0 ? low - margin : 0;
    high += margin;
  }
  for (const double value : logarithmic ? decade_steps(low, high) : even_steps(low, high, chart.y.unit)) {
    ticks.push_back({value, value == 0 ? "0" : tick_label(value, chart.y.unit)});
  }
}

}  // namespace rib
