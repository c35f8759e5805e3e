#include "machine/probe/routines.hpp"

#include <rib/keep.hpp>
#include <vector>

#include "machine/probe/arch/native.hpp"
#include "platform/branches.hpp"
#include "platform/chain.hpp"
#include "platform/code_buffer.hpp"

namespace rib::probe {
namespace {

/// Not inlined, so that the warm-up trains the branch that is timed.
[[gnu::noinline]] void repeat_branches(std::uint64_t seed, std::uint64_t period, std::uint64_t rounds) {
  for (; rounds > 0; --rounds) keep(branch_at_random(seed, period));
}

class RepeatingBranch : public TimedLoop {
 public:
  RepeatingBranch(const Stopwatch& stopwatch, const Routine& routine)
      : stopwatch_(stopwatch), seed_(routine.seed), period_(routine.extent) {}

  double ns_per_step(std::size_t steps) override {
    constexpr std::uint64_t rounds_to_learn = 24;
    repeat_branches(seed_, period_, rounds_to_learn);
    const std::uint64_t rounds = std::max<std::uint64_t>(steps / period_, 1);
    return stopwatch_.ns([&] { repeat_branches(seed_, period_, rounds); }) /
           static_cast<double>(rounds * period_);
  }

 private:
  const Stopwatch& stopwatch_;
  std::uint64_t seed_;
  std::uint64_t period_;
};

class RandomBranch : public TimedLoop {
 public:
  RandomBranch(const Stopwatch& stopwatch, const Routine& routine)
      : stopwatch_(stopwatch), seed_(routine.seed) {}

  double ns_per_step(std::size_t steps) override {
    ++seed_;
    return stopwatch_.ns([&] { repeat_branches(seed_, steps, 1); }) / static_cast<double>(steps);
  }

 private:
  const Stopwatch& stopwatch_;
  std::uint64_t seed_;
};

class PairedLoads : public TimedLoop {
 public:
  PairedLoads(const Stopwatch& stopwatch, const Routine& routine, Filler filler)
      : stopwatch_(stopwatch),
        memory_(2 * links * page_bytes()),
        code_(load_pairs_bytes(routine.extent),
              [&](std::span<std::byte> code) { emit_load_pairs(code.data(), routine.extent, filler); }),
        offsets_(chain_offsets(2 * links, 2 * links, page_bytes(), Pattern::random, routine.seed)) {
    for (std::size_t i = 0; i < offsets_.size(); ++i) offsets_[i] += i * Walk::block_bytes;
    first_ = link_ring(memory_.data(), std::span(offsets_).first(links));
    second_ = link_ring(memory_.data(), std::span(offsets_).last(links));
  }

  double ns_per_step(std::size_t steps) override {
    const auto run = [entry = code_.function_at<LoadPairs>(0), this] { entry(first_, second_, links); };
    run();
    const std::size_t rounds = std::max<std::size_t>(steps / links, 1);
    double ns = 0;
    for (std::size_t round = 0; round < rounds; ++round) {
      flush_lines(memory_.data(), offsets_);
      ns += stopwatch_.ns(run);
    }
    return ns / static_cast<double>(rounds * links);
  }

 private:
  /// Of each chain, with a page for each: no prefetcher can guess them, and any TLB holds them.
  static constexpr std::size_t links = 12;

  const Stopwatch& stopwatch_;
  Mapping memory_;
  CodeBuffer code_;
  std::vector<std::size_t> offsets_;
  const void* first_ = nullptr;
  const void* second_ = nullptr;
};

class StraightCode : public TimedLoop {
 public:
  StraightCode(const Stopwatch& stopwatch, const Routine& routine)
      : stopwatch_(stopwatch), bytes_(routine.extent), code_(bytes_, [&](std::span<std::byte> code) {
          emit_straight_code(
              code, routine.kind == Routine::Kind::dense_code ? NopLength::four_bytes : NopLength::longest);
        }) {
    if (routine.kind != Routine::Kind::flushed_code) return;
    for (std::size_t at = 0; at < bytes_; at += Walk::block_bytes) flushed_.push_back(at);
  }

  double ns_per_step(std::size_t steps) override {
    const std::size_t rounds = flushed_.empty() ? std::max<std::size_t>(steps / bytes_, 1) : 1;
    const auto run = [entry = code_.function_at(0), rounds] {
      for (std::size_t round = 0; round < rounds; ++round) entry();
    };
    run();
    flush_lines(code_.function_at<const std::byte>(0), flushed_);
    return stopwatch_.ns(run) / static_cast<double>(rounds * bytes_);
  }

 private:
  const Stopwatch& stopwatch_;
  std::size_t bytes_;
  CodeBuffer code_;
  std::vector<std::size_t> flushed_;
};

}  // namespace

std::unique_ptr<TimedLoop> make_trial(const Routine& routine, const Stopwatch& stopwatch) {
  switch (routine.kind) {
    case Routine::Kind::repeating_branch:
      return std::make_unique<RepeatingBranch>(stopwatch, routine);
    case Routine::Kind::random_branch:
      return std::make_unique<RandomBranch>(stopwatch, routine);
    case Routine::Kind::loads_around_nops:
      return std::make_unique<PairedLoads>(stopwatch, routine, Filler::nop);
    case Routine::Kind::loads_around_zeroing:
      return std::make_unique<PairedLoads>(stopwatch, routine, Filler::zeroing);
    case Routine::Kind::straight_code:
    case Routine::Kind::dense_code:
    case Routine::Kind::flushed_code:
      break;
  }
  return std::make_unique<StraightCode>(stopwatch, routine);
}

}  // namespace rib::probe
