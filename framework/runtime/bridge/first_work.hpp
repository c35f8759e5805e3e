#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <rib/ticks.hpp>

namespace rib::bridge {

/// Pauses cut an iteration into timed segments. Most often it pauses at once to prepare its input, and
/// interference before that would be undone by the preparing. So interference belongs before the first
/// segment that does any of the work, and this learns which that is from the quickest time of each.
class FirstWork {
 public:
  /// `floor` is the quickest time of an empty segment.
  explicit FirstWork(Ticks floor) : floor_(floor) { quickest_.fill(std::numeric_limits<Ticks>::max()); }

  void note_segment(std::size_t index, Ticks ticks) {
    if (index < quickest_.size()) quickest_[index] = std::min(quickest_[index], ticks);
  }
  void note_iteration(std::size_t segments) { fewest_ = std::min(fewest_, segments); }

  /// Interference comes before each of these.
  struct Segments {
    std::size_t first = 0;
    std::size_t last = 0;

    bool operator==(const Segments&) const = default;
  };

  /// Some that every iteration so far has had.
  [[nodiscard]] Segments segments() const {
    constexpr Ticks negligible_part = 10;
    if (fewest_ < 2 || fewest_ == none_yet) return {};
    const auto end = quickest_.begin() + static_cast<std::ptrdiff_t>(std::min(fewest_, quickest_.size()));
    const Ticks longest = *std::max_element(quickest_.begin(), end);
    const Ticks idle = floor_ + std::max(floor_ / 2, longest / negligible_part);
    const auto first = std::find_if(quickest_.begin(), end, [&](Ticks ticks) { return ticks > idle; });
    const auto index = static_cast<std::size_t>(first - quickest_.begin());
    // Work that is too short to be seen may be in any of them.
    return first == end ? Segments{0, index - 1} : Segments{index, index};
  }

 private:
  static constexpr std::size_t none_yet = std::numeric_limits<std::size_t>::max();

  Ticks floor_;
  std::array<Ticks, 8> quickest_{};
  std::size_t fewest_ = none_yet;
};

}  // namespace rib::bridge
