#include "machine/probe/search/sweeps.hpp"

#include <bit>

#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

/// The next size, with this many of them to a doubling.
std::size_t next_size(std::size_t bytes, std::size_t sizes_a_doubling) {
  const std::size_t spacing = std::bit_floor(bytes) / sizes_a_doubling;
  return (bytes / spacing + 1) * spacing;
}

}  // namespace

void sweep_data(Observer& observer, std::size_t most_bytes, std::size_t line_bytes) {
  for (std::size_t bytes = 4096; bytes < most_bytes; bytes = next_size(bytes, 4)) {
    observer.record(curve::data_size, bytes, observer.hasty_cycles(all_lines(observer, bytes, line_bytes)));
  }
}

void sweep_long_data(Observer& observer, std::size_t least_bytes, std::size_t most_bytes,
                     std::size_t line_bytes) {
  for (std::size_t bytes = least_bytes; bytes <= most_bytes && !observer.budget_is_spent();
       bytes = next_size(bytes, 2)) {
    const Walk walk = all_lines(observer, bytes, line_bytes);
    observer.record(curve::data_size, bytes,
                    observer.machine().prepare(walk)->ns_per_step(32'768) / observer.cycle_ns());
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
