#pragma once

// A timer that ran freely would nearly always find the trashers, and hardly ever a short call. So it is set
// before them, for a moment inside the call, and the call waits until the time that was planned for it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace rib::trace {

/// The bounds of the latest values of something. Once there are enough, the most extreme is left out.
class Recent {
 public:
  void add(std::int64_t value) { values_[count_++ % values_.size()] = value; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::int64_t low() const { return ranked(spared()); }
  [[nodiscard]] std::int64_t middle() const { return ranked(held() / 2); }
  [[nodiscard]] std::int64_t high() const { return ranked(held() - 1 - spared()); }

 private:
  [[nodiscard]] std::size_t held() const { return std::clamp<std::size_t>(count_, 1, values_.size()); }
  [[nodiscard]] std::size_t spared() const { return count_ >= 5 ? 1 : 0; }
  [[nodiscard]] std::int64_t ranked(std::size_t place) const {
    auto sorted = values_;
    std::sort(sorted.begin(), sorted.begin() + static_cast<std::ptrdiff_t>(held()));
    return sorted[place];
  }

  std::array<std::int64_t, 12> values_{};
  std::size_t count_ = 0;
};

/// Plans the shots of one arm, so that every moment of a call's timed segments is as likely to be hit as any
/// other. Times are in ticks.
struct Aim {
  static constexpr std::size_t most_segments = 16;

  struct Shot {
    enum class Kind {
      dry,    ///< has no timer, and shows when the segments are reached
      blank,  ///< the segment waits for the signal, which shows its delay
      live,
    };

    Kind kind = Kind::dry;
    std::size_t segment = most_segments;
    // From the setting of the timer:
    std::int64_t opening = 0;  ///< when the segment is to begin
    std::int64_t due = 0;
    std::int64_t window = 0;  ///< over which such shots are spread
  };

  /// From 0 to 1. Steps of the golden ratio cover that more evenly than random numbers, and so need far fewer
  /// hits.
  [[nodiscard]] double place() const {
    constexpr double golden = 0.6180339887498949;
    const std::uint64_t round = shots / segments;
    return std::fmod(first_place + golden * static_cast<double>(round), 1);
  }

  /// The window reaches beyond both ends of the segment, by `margin` and by as much as the delay and the
  /// call's time vary.
  [[nodiscard]] Shot next(std::int64_t margin) const {
    const std::size_t segment = shots % segments;
    if (arrivals[segment].count() == 0 || times.count() == 0) return {};
    // Where other programs take turns on the CPU, many values are far out, so the bounds stay near the
    // middle.
    const std::int64_t opening = std::min(arrivals[segment].high(), 3 * arrivals[segment].middle() / 2);
    if (delays.count() < 2) return {Shot::Kind::blank, segment, opening, opening + opening / 8 + 32 * margin};
    const std::int64_t time = std::min(times.high(), 2 * times.middle());
    const std::int64_t latest = std::min(delays.high(), delays.middle() + 32 * margin);
    const std::int64_t earliest = std::max(delays.low(), delays.middle() - 32 * margin);
    const std::int64_t window = time + time / 5 + latest - earliest + 2 * margin;
    return {Shot::Kind::live, segment, opening,
            opening - latest - margin + std::llround(place() * static_cast<double>(window)), window};
  }

  void count_shot(std::int64_t window) {
    ++shots;
    hits_per_tick += 1 / (static_cast<double>(window) * static_cast<double>(segments));
  }

  /// What all shots together would give for each tick of a call. A stall can widen the window for a while,
  /// and a rare hit then would count far too much if it stood for its own window.
  double hits_per_tick = 0;
  double first_place = 0;
  std::size_t segments = 1;  ///< of a call
  std::uint64_t shots = 0;   ///< the live ones whose segment began on time
  Recent times;              ///< of whole calls that no signal has disturbed
  Recent delays;             ///< from when the timer is due until it stops the thread
  std::array<Recent, most_segments>
      arrivals;  ///< from the setting of the timer until each segment could begin
};

}  // namespace rib::trace
