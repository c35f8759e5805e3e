#pragma once

// A memory hierarchy for the probe to examine. Its clock is simulated too, so a seed fixes every result.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>

#include "probe/search/machine.hpp"

namespace rib::test {

/// A cache or a TLB. With no entries, it is absent.
struct Level {
  std::size_t entries = 0;  ///< lines or pages
  std::size_t ways = 0;
  double cycles = 0;  ///< of a hit in a cache; added by a miss in a TLB
};

/// Another hardware thread of the same core. While it runs it takes half of the front end, and its accesses
/// go through the same caches and TLBs.
struct Neighbour {
  double busy_share = 0;
  double spell_ns = 30e6;         ///< it starts or stops at most this often
  double accesses_a_cycle = 0.1;  ///< spread over the lines below
  std::size_t pages = 8;
  std::size_t lines_in_a_page = 64;
};

struct Design {
  std::size_t page_bytes = 4096;
  std::size_t line_bytes = 64;
  Level l1d, l1i, l2, l3, dtlb1, dtlb2, itlb1;
  double memory_cycles = 300;
  bool random_replacement = false;  ///< in the TLBs; otherwise all is LRU
  std::size_t fast_branches = 0;    ///< a ring of more jumps than this takes a cycle more for each
  std::size_t fast_pages = 0;       ///< a ring of jumps in more pages than this is a fifth slower
  std::size_t decoded_blocks = 0;   ///< a ring of stalled jumps up to this long skips the decoder
  std::size_t stray_lines = 0;      ///< of another page, which the wrong path of each stalled jump fetches

  double ghz = 3;
  double timer_step_ns = 1;
  double jitter = 0.002;  ///< the standard deviation of a time, relative to it
  double interrupts_a_ns = 1e-6;
  Neighbour neighbour;

  std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
  bool forbids_code = false;
};

class SimulatedMachine : public probe::Machine {
 public:
  SimulatedMachine(const Design& design, std::uint64_t seed) : design_(design), seed_(seed), random_(seed) {}

  [[nodiscard]] std::size_t page_bytes() const override { return design_.page_bytes; }
  double now_ns() override { return now_ns_; }
  probe::Pace pace() override;
  void reserve(std::size_t bytes) override;
  std::unique_ptr<probe::Trial> prepare(const probe::Walk& walk) override;
  double ns_per_load(const probe::Reload& reload) override;

 private:
  class SimulatedTrial;

  [[nodiscard]] bool neighbour_runs() const;
  /// Pages get frames at random, as from a kernel that has run for a while.
  [[nodiscard]] std::uint64_t frame_of(std::size_t page) const;
  /// Sends the walk round through caches and TLBs, and returns the cycles of a step once they have settled.
  double settled_cycles(const probe::Walk& walk, bool with_neighbour);
  /// Lets these cycles pass, and returns what the timer makes of them.
  double timed_ns(double cycles);

  Design design_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  double now_ns_ = 0;
};

}  // namespace rib::test
