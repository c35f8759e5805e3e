#include "machine/probe/search/sweeps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/units.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t most_l3_bytes = std::size_t{384} << 20;

/// The next size, with this many of them to a doubling.
std::size_t next_size(std::size_t bytes, std::size_t sizes_a_doubling) {
  const std::size_t spacing = std::bit_floor(bytes) / sizes_a_doubling;
  return (bytes / spacing + 1) * spacing;
}

/// The share of a walk's loads that go to memory.
double missing_share(Observer& observer, std::size_t bytes, std::size_t line_bytes, double l3_cycles,
                     double memory_cycles) {
  observer.require_time();
  observer.machine().reserve(bytes);
  const Walk walk = all_lines(observer, bytes, line_bytes);
  // Far too long for a quiet window; and what the neighbours take is part of the answer.
  const double cycles = observer.machine().prepare(walk)->ns_per_step(32'768) / observer.cycle_ns();
  observer.record(curve::data_size, bytes, cycles);
  return (cycles - l3_cycles) / (memory_cycles - l3_cycles);
}

UsableSize sweep_l3(Observer& observer, std::size_t l2_bytes, std::size_t line_bytes, double l3_cycles,
                    double memory_cycles) {
  UsableSize usable{.low_bytes = static_cast<double>(l2_bytes)};
  double last_bytes = usable.low_bytes;
  double last_share = 0;
  for (std::size_t size = 2 * l2_bytes; size <= most_l3_bytes; size = next_size(size, 2)) {
    const auto bytes = static_cast<double>(size);
    const double share = missing_share(observer, size, line_bytes, l3_cycles, memory_cycles);
    if (share < 0.25) usable.low_bytes = bytes;
    if (share >= 0.5 && last_share < 0.5) {
      usable.bytes = std::lerp(last_bytes, bytes, (0.5 - last_share) / (share - last_share));
      usable.high_bytes = bytes;
    }
    // Twice in a row, or one interruption would end the sweep.
    if (share >= 0.5 && last_share >= 0.5) return usable;
    last_bytes = bytes;
    last_share = share;
  }
  throw Inconclusive("a walk of " + format_bytes(last_bytes) + " is still faster than memory");
}

}  // namespace

UsableSize measure_usable_l3(Observer& observer, std::size_t l2_bytes, std::size_t line_bytes,
                             double l3_cycles, double memory_cycles) {
  const double start_ns = observer.elapsed_ns();
  std::vector<double> halves;
  UsableSize range{.low_bytes = most_l3_bytes};
  // A large L3 takes seconds to sweep, and is swept fewer times.
  while (halves.size() < 2 || (halves.size() < 5 && observer.elapsed_ns() - start_ns < 0.6e9)) {
    const UsableSize sweep = sweep_l3(observer, l2_bytes, line_bytes, l3_cycles, memory_cycles);
    halves.push_back(sweep.bytes);
    range.low_bytes = std::min(range.low_bytes, sweep.low_bytes);
    range.high_bytes = std::max(range.high_bytes, sweep.high_bytes);
  }
  // More digits would only be noise.
  const double half_bytes = median(halves);
  const double unit_bytes = std::exp2(std::floor(std::log2(half_bytes)) - 3);
  range.bytes =
      std::clamp(std::round(half_bytes / unit_bytes) * unit_bytes, range.low_bytes, range.high_bytes);
  return range;
}

void sweep_data(Observer& observer, std::size_t most_bytes, std::size_t line_bytes) {
  for (std::size_t bytes = 4096; bytes < most_bytes; bytes = next_size(bytes, 4)) {
    observer.record(curve::data_size, bytes, observer.hasty_cycles(all_lines(observer, bytes, line_bytes)));
  }
}

void sweep_code(Observer& observer, std::size_t most_bytes) {
  // Every fourth line, so that fetching one does not prefetch the next.
  constexpr std::size_t stride = 4 * Walk::block_bytes;
  for (std::size_t bytes = 8192; bytes <= most_bytes; bytes = next_size(bytes, 8)) {
    const Walk walk = strided(observer, Walk::Kind::stalled_jumps, bytes / stride, stride);
    observer.record(curve::code_size, bytes, observer.hasty_cycles(walk));
  }
}

void sweep_fetch(Observer& observer, std::size_t most_bytes) {
  for (std::size_t bytes = 4096; bytes <= most_bytes; bytes = next_size(bytes, 4)) {
    const double byte_cycles = observer.hasty_cycles(Routine{Routine::Kind::straight_code, bytes});
    observer.record(curve::fetch_size, bytes, Walk::block_bytes * byte_cycles);
  }
}

}  // namespace rib::probe
