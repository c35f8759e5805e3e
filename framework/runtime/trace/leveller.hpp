#pragma once

#include <memory_resource>
#include <rib/ticks.hpp>
#include <vector>

#include "plan/protocol.hpp"
#include "platform/branch_walk.hpp"
#include "platform/code_buffer.hpp"
#include "platform/jump_chain.hpp"
#include "runtime/trace/own_memory.hpp"
#include "runtime/trace/restorer.hpp"

namespace rib::trace {

/// Takes the levelling steps of a protocol's arms. What a program cannot restore, it displaces.
class Leveller {
 public:
  /// The protocol must outlive it.
  Leveller(const Protocol& protocol, std::uint64_t seed, double ticks_per_ns);

  /// Call it once, before any step. It does not use malloc.
  void learn(const Footprint& footprint);
  void level(const Levelling& levelling);

 private:
  void keep_awake_for(Ticks duration) const;
  void displace(Levelling::Depth depth);

  const Protocol& protocol_;
  Ticks waking_ticks_;
  Ticks walk_ticks_ = 0;  ///< of the latest pass of `branches_`
  bool has_widest_vectors_ = false;
  BranchWalk branches_;
  JumpChain jumps_;
  CodeBuffer straight_code_;
  OwnMemory memory_;
  std::pmr::vector<std::pair<const Selection*, Restorer>> restorers_{memory_.get()};
};

}  // namespace rib::trace
