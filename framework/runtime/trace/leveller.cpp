#include "runtime/trace/leveller.hpp"

#include <algorithm>
#include <cstring>

#include "platform/arch/core.hpp"
#include "platform/chain.hpp"
#include "platform/timer.hpp"
#include "runtime/trace/fault_guard.hpp"

namespace rib::trace {
namespace {

using Depth = Levelling::Depth;

/// Vector units that sleep wake within this time.
constexpr double waking_ns = 10e3;
/// Twice the largest first instruction cache, with more instructions than any core keeps decoded.
constexpr std::size_t code_cache_bytes = 128 * KiB;
/// More than any buffer of branch targets holds.
constexpr std::size_t displacing_jumps = 32 * 1024;
constexpr std::size_t jump_stride = 16;
constexpr std::size_t jump_bytes = displacing_jumps * jump_stride;

JumpChain displacing_chain(std::uint64_t seed) {
  const Mapping order = chain_order(displacing_jumps, displacing_jumps, jump_stride, Pattern::random, seed);
  return {jump_bytes, order.as<std::size_t>(), Jump::direct};
}

void write_straight_code(std::span<std::byte> code) {
  const std::size_t last = code.size() - nop_code.size();
  for (std::size_t at = 0; at < last; at += nop_code.size())
    std::memcpy(&code[at], nop_code.data(), nop_code.size());
  native_encoding().return_to_caller(&code[last]);
}

}  // namespace

Leveller::Leveller(const Protocol& protocol, std::uint64_t seed, double ticks_per_ns)
    : protocol_(protocol),
      waking_ticks_(static_cast<Ticks>(waking_ns * ticks_per_ns)),
      branches_(BranchWalk::usual_branches, seed, has_vector_pulse()),
      jumps_(displacing_chain(seed)),
      straight_code_(jump_bytes, write_straight_code) {
  displace(Depth::directions);  // which shows how long its control must wait
}

void Leveller::learn(const Footprint& footprint) {
  has_widest_vectors_ = footprint.facts.vector_bytes == 64;
  for (const Arm& arm : protocol_.arms) {
    const Selection& omitted = arm.levelling.omitted;
    if (std::ranges::none_of(restorers_, [&](const auto& known) { return *known.first == omitted; }))
      restorers_.emplace_back(&omitted, Restorer(footprint, omitted, memory_.get()));
  }
  FaultGuard::install();
}

void Leveller::keep_awake_for(Ticks duration) const {
  if (!has_vector_pulse()) return spin_for(duration);
  for (const Ticks start = tick(); tick() - start < duration;)
    has_widest_vectors_ ? widest_vector_pulse() : vector_pulse();
  end_vector_pulses();
}

void Leveller::displace(Depth depth) {
  if (depth >= Depth::directions) {
    const Ticks start = tick();
    branches_.pass();
    walk_ticks_ = tick() - start;
    if (has_vector_pulse()) end_vector_pulses();
  } else if (depth == Depth::wait) {
    keep_awake_for(walk_ticks_);
  }
  // Twice, since caches and predictors may keep what they have rather than what is used only once.
  for (int pass = 0; pass < 2 && depth >= Depth::wait; ++pass)
    (depth == Depth::targets ? jumps_.entry() : straight_code_.function_at(0))();
  for (int pass = 0; pass < 2; ++pass) straight_code_.function_at(jump_bytes - code_cache_bytes)();
}

void Leveller::level(const Levelling& levelling) {
  // Displacing comes first, so that restoring mends what it does to the other resources.
  if (levelling.depth >= Depth::code_caches) displace(levelling.depth);
  const auto own =
      std::ranges::find_if(restorers_, [&](const auto& one) { return *one.first == levelling.omitted; });
  levelling.lets_sleep ? spin_for(waking_ticks_) : keep_awake_for(waking_ticks_);
  if (levelling.depth >= Depth::translations) own->second.restore(levelling);
}

}  // namespace rib::trace
