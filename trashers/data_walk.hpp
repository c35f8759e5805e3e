#pragma once

#include <cstdint>

#include "platform/arch/core.hpp"
#include "platform/lanes.hpp"
#include "platform/mapping.hpp"
#include "trashers/shared_ring.hpp"

namespace rib {

/// Memory with a shuffled chain of links through it.
class DataWalk {
 public:
  DataWalk(const Setup& setup, const ChainExtent& extent, std::size_t lanes) : awake_(setup.harness().awake) {
    // Not in `needs`, where it would hide the more useful news that the machine lacks that much memory.
    if (extent.allocated > Lanes::reach_bytes) throw Skip("a data chain spans at most 16 GiB");
    const auto link = [&](std::span<std::byte> memory, std::span<const std::size_t> ring) {
      Lanes::link_ring({reinterpret_cast<Lanes::Link*>(memory.data()), memory.size() / sizeof(Lanes::Link)},
                       ring, lanes);
    };
    if (const auto ring = SharedRing::find(setup, extent, Hash().add("data").add(lanes), link)) {
      memory_ = Mapping::shared(ring->pool.file(), extent.allocated, ring->start);
      std::vector<std::size_t> heads(lanes);
      for (std::size_t lane = 0; lane < lanes; ++lane) heads[lane] = ring->offset(lane);
      lanes_ = Lanes(heads, extent.links);
    } else {
      memory_ = Mapping(extent.allocated);
      lanes_ = Lanes(memory_.as<Lanes::Link>(), extent.order(setup.seed()).as<std::size_t>(), lanes);
    }
  }

  template <bool writes>
  [[gnu::always_inline]] void pass() const {
    // Volatile, or the compiler would drop a walk whose result nobody uses.
    volatile Lanes::Link* const links = memory_.as<Lanes::Link>().data();
    const auto visit = [links](Lanes::Link at) {
      const Lanes::Link next = links[at];
      if constexpr (writes) links[at] = next;
      return next;
    };
    if (awake_) [[unlikely]] {
      lanes_.walk(visit, [] { vector_pulse(); });
    } else {
      lanes_.walk(visit);
    }
  }

 private:
  Mapping memory_;
  Lanes lanes_;
  bool awake_;
};

}  // namespace rib
