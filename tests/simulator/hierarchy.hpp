#pragma once

// The caches and TLBs of a simulated machine.

#include <cstdint>
#include <random>
#include <vector>

#include "machine/probe/search/machine.hpp"
#include "tests/simulator/design.hpp"

namespace rib::test {

/// The contents of one Level.
class Sets {
 public:
  /// Empties it and gives it a shape. With `replacement` it evicts at random, and otherwise the least
  /// recently used. `level` must outlive its use.
  void reset(const Level& level, std::mt19937_64* replacement = nullptr, double miss_factor = 1);
  /// Until the next reset, up to `lines` sets of a level with a MissCurve hold one key more than they have
  /// ways, each with an even chance.
  void keep_spare_lines(std::uint64_t seed, std::size_t lines) {
    spare_seed_ = seed;
    spare_lines_ = lines;
  }
  /// A level with a MissCurve has to be told each key of the walk first.
  void expect(std::uint64_t key);
  /// The chance that `key` was not there. Afterwards it is.
  double misses(std::uint64_t key);

 private:
  [[nodiscard]] std::size_t set_of(std::uint64_t key) const;
  bool has_spare_line(std::size_t set);

  const Level* level_ = nullptr;
  std::size_t sets_ = 0;
  std::mt19937_64* replacement_ = nullptr;
  double miss_factor_ = 1;
  std::uint64_t spare_seed_ = 0;
  std::size_t spare_lines_ = 0;
  std::vector<std::size_t> spared_sets_;
  std::vector<std::uint32_t> counts_;  ///< of the keys in each set
  std::vector<std::uint64_t> keys_;
};

class Hierarchy {
 public:
  Hierarchy(const Design& design, std::uint64_t seed, std::mt19937_64& random)
      : design_(design), seed_(seed), random_(random) {}

  /// Sends the walk round through caches and TLBs, and returns the cycles of a step once they have settled.
  double settled_cycles(const probe::Walk& walk, bool with_neighbour);
  /// For each chain, the cycles of all its loads.
  std::vector<double> reload_cycles(const probe::Reload& reload, bool with_neighbour);

 private:
  double prefetched_cycles(std::span<const std::size_t> offsets, bool with_neighbour);
  /// Pages get frames at random, as from a kernel that has run for a while.
  [[nodiscard]] std::uint64_t frame_of(std::size_t page) const;
  /// The cycles of a step, besides its access.
  [[nodiscard]] double own_cycles(const probe::Walk& walk) const;
  void choose_levels(const probe::Walk& walk, bool with_neighbour);
  void expect_places(const probe::Walk& walk, bool with_neighbour);
  double translate(std::size_t page);
  double access(std::size_t page, std::size_t line);

  const Design& design_;
  std::uint64_t seed_;
  std::mt19937_64& random_;
  Level first_, first_tlb_, second_tlb_;  ///< of the side of the core, loads or fetches, that is in use
  Sets l1_, l2_, l3_, tlb1_, tlb2_;
};

}  // namespace rib::test
