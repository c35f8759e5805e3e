#pragma once

#include <cstdint>
#include <rib/workload.hpp>
#include <span>
#include <utility>

#include "platform/chain.hpp"
#include "platform/mapping.hpp"

namespace rib {

/// Times dependent loads around a ring of pointers. Subclasses say where the links lie.
class RingChase : public Workload {
 public:
  void run(Meter& meter) final {
    // Copied before the interference, so that the timed part loads nothing but the ring.
    const void* const first = first_;
    const std::uint64_t loads = loads_;
    meter.interfere();
    meter.start();
    keep(chase(first, loads));
    meter.stop(loads);
  }

 protected:
  RingChase(Mapping memory, std::span<const std::size_t> offsets, std::uint64_t rounds)
      : memory_(std::move(memory)),
        first_(link_ring(memory_.data(), offsets)),
        loads_(offsets.size() * rounds) {}

 private:
  Mapping memory_;
  const void* first_;
  std::uint64_t loads_;
};

}  // namespace rib
