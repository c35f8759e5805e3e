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

  Lanes() = default;
  /// Links each of `offsets` to the one `lanes` further on, so that a walk visits them in this order.
  Lanes(std::span<Link> memory, std::span<const std::size_t> offsets, std::size_t lanes)
      : lanes_(lanes), rounds_(offsets.size() / lanes), rest_(offsets.size() % lanes) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const auto place = static_cast<Link>(offsets[i] / sizeof(Link));
      (i < lanes ? heads_[i] : memory[offsets[i - lanes] / sizeof(Link)]) = place;
    }
  }

  /// Walks `places` of a ring that `link_ring` has made, with a lane from each of these offsets.
  Lanes(std::span<const std::size_t> heads, std::size_t places)
      : lanes_(heads.size()), rounds_(places / lanes_), rest_(places % lanes_) {
    for (std::size_t lane = 0; lane < lanes_; ++lane)
      heads_[lane] = static_cast<Link>(heads[lane] / sizeof(Link));
  }

  /// Links as the first constructor does, and the last offsets to the first ones.
  static void link_ring(std::span<Link> memory, std::span<const std::size_t> offsets, std::size_t lanes) {
    for (std::size_t i = 0; i < offsets.size(); ++i)
      memory[offsets[i] / sizeof(Link)] =
          static_cast<Link>(offsets[(i + lanes) % offsets.size()] / sizeof(Link));
  }

  /// Calls `visit(index)`, which returns the link there, once for each place.
  template <class Visit>
  [[gnu::always_inline]] void walk(Visit visit) const {
    walk(visit, [] {});
  }

  /// The same, with a call of `between` after each step of all the lanes.
  template <class Visit, class Between>
  [[gnu::always_inline]] void walk(Visit visit, Between between) const {
    if (lanes_ == 1) {  // in a register, so that only the loads are in the dependency chain
      Link at = heads_[0];
      for (std::size_t left = rounds_; left > 0; --left) {
        at = visit(at);
        between();
      }
      return;
    }
    std::array<Link, most_lanes> at = heads_;
    const std::size_t lanes = lanes_;
    for (std::size_t left = rounds_; left > 0; --left) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < lanes; ++lane) at[lane] = visit(at[lane]);
      between();
    }
    for (std::size_t lane = 0; lane < rest_; ++lane) visit(at[lane]);
  }

 private:
  std::array<Link, most_lanes> heads_{};
  std::size_t lanes_ = 1;
  std::size_t rounds_ = 0;
  std::size_t rest_ = 0;
};

}  // namespace rib
