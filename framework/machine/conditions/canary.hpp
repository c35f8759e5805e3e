#pragma once

#include <optional>

#include "machine/conditions/search.hpp"
#include "plan/registry.hpp"
#include "platform/jump_chain.hpp"
#include "platform/mapping.hpp"

namespace rib {

/// A ring of pointers and a chain of jumps, timed on the calling thread.
class RealCanary : public Canary {
 public:
  explicit RealCanary(Cpu cpu);

  Reading after(const Trashing& trashing, int passes, int samples) override;

 private:
  [[nodiscard]] Times pass() const;
  void flush() const;

  Cpu cpu_;
  Registry registry_;
  double ticks_per_ns_;
  std::vector<std::size_t> offsets_;
  Mapping data_;
  const void* first_link_;
  std::optional<JumpChain> code_;  ///< only while code is trashed, since a system may forbid it
};

}  // namespace rib
