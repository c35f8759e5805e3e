#include "machine/probe/search/knee.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "machine/probe/search/step.hpp"

namespace rib::probe {
namespace {

constexpr double wanted_headroom = 1.5;
constexpr double least_headroom = 1.25;
/// The time of a hit, and that of a miss, is the median of this many points at one end.
constexpr std::size_t plateau_points = 3;

/// More digits would only be noise.
std::size_t rounded_down(double count) {
  const auto whole = static_cast<std::size_t>(count);
  return whole - whole % std::max<std::size_t>(std::bit_floor(whole) / 32, 1);
}

}  // namespace

double least_edge_share(std::size_t count) {
  // Random replacement, the gentlest in use, gives 2.4 times the share of places beyond the capacity.
  const std::size_t next = next_capacity(count);
  return 2.2 * static_cast<double>(next - count) / static_cast<double>(next);
}

Knee::Knee(Series series) : series_(std::move(series)) {
  const std::size_t rise = find_rise();
  std::vector<double> cycles;
  for (std::size_t count = next_capacity(std::max(series_.least, rise / 2) - 1);
       count <= std::min(2 * rise, series_.most); count = next_capacity(count)) {
    points_.push_back({count});
    cycles.push_back(series_.cycles(count));
  }
  if (points_.size() <= 2 * plateau_points || points_[plateau_points - 1].count >= rise ||
      points_[points_.size() - plateau_points].count < rise) {
    throw Inconclusive(
        fmt::format("the rise at {} {} is too near the end of what can be tried", rise, series_.places));
  }
  // Noise only adds time, and more places never take less.
  for (std::size_t i = cycles.size() - plateau_points; i-- > plateau_points;)
    cycles[i] = std::min(cycles[i], cycles[i + 1]);
  hit_cycles_ = median({cycles.begin(), cycles.begin() + plateau_points});
  miss_cycles_ = median({cycles.end() - plateau_points, cycles.end()}) - hit_cycles_;
  if (miss_cycles_ < series_.rise_cycles) {
    throw Inconclusive(fmt::format("the rise at {} {} is too low for a step", rise, series_.places));
  }
  for (std::size_t i = 0; i < cycles.size(); ++i)
    points_[i].share = i < plateau_points - 1 ? 0 : share_of(cycles[i]);
}

std::size_t Knee::find_rise() const {
  const double limit_cycles = series_.cycles(series_.least) + series_.rise_cycles;
  const auto has_risen = [&](std::size_t count) { return series_.cycles(count) > limit_cycles; };
  for (std::size_t count = next_capacity(series_.least); count <= series_.most;
       count = next_capacity(next_capacity(count))) {
    if (has_risen(count) && has_risen(std::min(next_capacity(count), series_.most))) return count;
  }
  throw Inconclusive(fmt::format("the time has no step up to {} {}", series_.most, series_.places));
}

double Knee::share_of(double cycles) const { return (cycles - hit_cycles_) / miss_cycles_; }

std::size_t Knee::last_clean() const {
  std::size_t index = points_.size() - 1;
  while (points_[index].share >= negligible_share) --index;
  return index;
}

double Knee::half_count() const {
  const auto above = std::ranges::find_if(points_, [](const Point& point) { return point.share >= 0.5; });
  const Point& below = *std::prev(above);
  return std::lerp(static_cast<double>(below.count), static_cast<double>(above->count),
                   (0.5 - below.share) / (above->share - below.share));
}

Capacity Knee::range() const {
  const std::size_t clean = last_clean();
  std::size_t usable = points_[clean].count;
  for (const Point& point : std::span(points_).subspan(clean + 1)) {
    usable =
        std::max(usable, rounded_down(static_cast<double>(point.count) * std::max(1 - point.share, 0.0)));
  }
  const double half = half_count();
  const std::size_t wanted_high = next_capacity(static_cast<std::size_t>(wanted_headroom * half) - 1);
  // What holds that many has at least the first capacity that does, and the range can then reach further.
  if (2 * usable < wanted_high) usable = next_capacity(usable - 1);
  if (clean + 1 == points_.size() || 2 * static_cast<double>(usable) < least_headroom * half) {
    throw Inconclusive(fmt::format("the time rises too gradually around {:.0f} {}", half, series_.places));
  }
  const std::size_t high = std::min(wanted_high, 2 * usable);
  // A count can seem clean with a few places too many, or where a miss overlaps other work.
  const std::size_t low = std::max(points_[clean - 1].count, (high + 1) / 2);
  return {usable, low, high, points_[clean + 1].share >= least_edge_share(points_[clean].count) * 2 / 3};
}

Capacity Knee::firm_range() const {
  Capacity enclosed = range();
  enclosed.is_steep = false;
  return enclosed;
}

Capacity Knee::capacity() const {
  const Capacity enclosed = range();
  if (!enclosed.is_steep) return enclosed;
  const std::size_t count = points_[last_clean()].count;
  const std::size_t next = next_capacity(count);
  const std::size_t nudge = std::max<std::size_t>(count / 32, 1);
  // The points of the curve are too rough to tell a small foot from none.
  const auto sure_share = [&](std::size_t places) {
    std::vector<double> cycles(7);
    std::ranges::generate(cycles, [&] { return series_.cycles(places); });
    return share_of(median(cycles));
  };
  const double level = sure_share(count);
  const double edge = sure_share(next) - level;
  if (edge < least_edge_share(count)) return enclosed;
  if (level - sure_share(count * 3 / 4) >= std::min(negligible_share, edge / 10)) return enclosed;
  // Where a neighbour holds a way in some sets, those overflow first, and the time stays level until the
  // others do.
  if (edge < 0.8 && sure_share(next_capacity(next)) - level < std::lerp(edge, 1, 0.08)) return enclosed;
  // The edge must be at this capacity, and not somewhere before the next.
  const double even_rise = edge * static_cast<double>(nudge) / static_cast<double>(next - count);
  if (sure_share(count + nudge) - level < std::max(negligible_share, even_rise / 2)) return enclosed;
  return Capacity::exactly(count);
}

}  // namespace rib::probe
