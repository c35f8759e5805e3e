#pragma once

#include <cstdint>
#include <rib/workload.hpp>
#include <span>
#include <utility>

#include "platform/chain.hpp"
#include "platform/site.hpp"

namespace rib {

/// Times dependent loads around a ring of pointers. Subclasses say where the links lie.
class RingChase : public Workload {
 public:
  void run(Meter& meter) final {
    cpu_.go_there();
    // Copied before the interference, so that the timed part loads nothing but the ring.
    const void* link = next_;
    const std::uint64_t loads = loads_;
    if (has_one_load_) {
      meter.interfere();
      meter.start();
      keep(link = chase_with_one_load(link, loads));
      meter.stop(loads);
    } else {
      meter.interfere();
      meter.start();
      keep(link = chase(link, loads));
      meter.stop(loads);
    }
    next_ = link;
  }

 protected:
  RingChase(Mapping memory, std::span<const std::size_t> offsets, std::uint64_t rounds)
      : loads_(offsets.size() * rounds),
        memory_(std::move(memory)),
        next_(link_ring(memory_.data(), offsets)) {}

  std::uint64_t loads_;  ///< in one sample
  bool has_one_load_ = false;
  OwnCpu cpu_;

 private:
  Mapping memory_;
  const void* next_;
};

}  // namespace rib
