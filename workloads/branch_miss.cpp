#include <algorithm>
#include <random>
#include <rib/workload.hpp>
#include <span>
#include <vector>

namespace rib {
namespace {

constexpr std::uint64_t word_bits = 64;

/// One conditional branch for each bit. Not inlined, so that both phases run the same code.
[[gnu::noinline]] void branch_on_bits(std::span<const std::uint64_t> words) {
  for (const std::uint64_t word : words) {
    // Unrolled, so that no loop's branch is mispredicted too.
#pragma GCC unroll 64
    for (std::uint64_t bit = 0; bit < word_bits; ++bit) {
      // The volatile instruction keeps the compiler from using a conditional move.
      if ((word >> bit & 1) != 0) asm volatile("nop");
    }
  }
}

class BranchMiss : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("branches", 16384, "Branches in each phase, rounded down to 64")
                               .at_least(word_bits)
                               .at_most(1 << 30)},
            .phases = {"predictable", "random"},
            .figures = {{"miss_ns", "The extra time of the random phase, for each second branch"}}};
  }

  static Needs needs(const Setup& setup) {
    return {.memory_bytes = setup.count("branches") / 8,
            .call_ns = 5 * static_cast<double>(setup.count("branches")),
            .interferences = 2};
  }

  explicit BranchMiss(const Setup& setup)
      : words_(setup.count("branches") / word_bits), random_(setup.seed()) {}

  void run(Meter& meter) override {
    // As many taken branches as in the random phase. The untimed pass undoes what that phase taught.
    std::ranges::fill(words_, 0x5555'5555'5555'5555);
    branch_on_bits(words_);
    const double predictable_ns = time(meter);

    // New bits in every sample, or the predictor would learn them. Whatever it guesses, half are wrong.
    meter.phase("random");
    std::ranges::generate(words_, std::ref(random_));
    meter.report("miss_ns",
                 (time(meter) - predictable_ns) / (static_cast<double>(words_.size() * word_bits) / 2));
  }

 private:
  double time(Meter& meter) const {
    const std::span<const std::uint64_t> words = words_;
    meter.interfere();
    meter.start();
    branch_on_bits(words);
    meter.stop(words.size() * word_bits);
    return meter.elapsed_ns();
  }

  std::vector<std::uint64_t> words_;
  std::mt19937_64 random_;
};

RIB_REGISTER(BranchMiss, "branch-miss", "Branches on fixed and on random bits; an operation is a branch");

}  // namespace
}  // namespace rib
