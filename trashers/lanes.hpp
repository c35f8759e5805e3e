#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace rib {

/// A chain cut into lanes that are walked in lockstep. Each lane's loads depend on one another, so no
/// prefetcher can follow; the lanes are independent, so their misses overlap.
class Lanes {
 public:
  static constexpr std::size_t most_lanes = 64;
  /// A link is the next place's offset in these units: 32 bits fit a granularity of 4 B, and reach 16 GiB.
  using Link = std::uint32_t;
  static constexpr std::uint64_t reach_bytes = sizeof(Link) << 32;

  /// Links each of `offsets` to the one `lanes` further on, so that a walk visits them in this order.
  Lanes(std::span<Link> memory, std::span<const std::size_t> offsets, std::size_t lanes)
      : lanes_(lanes), rounds_(offsets.size() / lanes), rest_(offsets.size() % lanes) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const auto place = static_cast<Link>(offsets[i] / sizeof(Link));
      (i < lanes ? heads_[i] : memory[offsets[i - lanes] / sizeof(Link)]) = place;
    }
  }

  /// Calls `visit(index)`, which returns the link there, once for each place.
  template <class Visit>
  [[gnu::always_inline]] void walk(Visit visit) const {
    if (lanes_ == 1) {  // in a register, so that only the loads are in the dependency chain
      Link at = heads_[0];
      for (std::size_t left = rounds_; left > 0; --left) at = visit(at);
      return;
    }
    std::array<Link, most_lanes> at = heads_;
    const std::size_t lanes = lanes_;
    for (std::size_t left = rounds_; left > 0; --left) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < lanes; ++lane) at[lane] = visit(at[lane]);
    }
    for (std::size_t lane = 0; lane < rest_; ++lane) visit(at[lane]);
  }

 private:
  std::array<Link, most_lanes> heads_{};
  std::size_t lanes_;
  std::size_t rounds_;
  std::size_t rest_;
};

}  // namespace rib
