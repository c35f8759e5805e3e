// One repeat of a pipeline: each stage in a loop of its own, and then all of them in turn, a batch at a time.

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/sampler.hpp"

namespace rib {

// A sample is the sum of many whole calls, since the first of a batch is the dear one. It counts as so many
// operations, and stands in every phase.
void Sampler::take_pipeline(std::span<std::uint64_t> row) {
  constexpr double sample_ns = 1e6;
  constexpr double most_cycles = 256;
  const std::uint64_t batch = job_.protocol.batch;
  double cycle_ns = 1;
  for (const Subject& stage : subjects_) cycle_ns += static_cast<double>(batch) * stage.call_ns;
  const auto cycles = static_cast<std::uint64_t>(std::clamp(sample_ns / cycle_ns, 1.0, most_cycles));

  const auto clear = [&](std::size_t arm) {
    for (std::size_t phase = 0; phase < layout_.phases.size(); ++phase) {
      const auto sample = row.subspan(layout_.offset(arm, phase), layout_.sample_words());
      std::ranges::fill(sample, std::bit_cast<std::uint64_t>(std::numeric_limits<double>::quiet_NaN()));
      sample[SampleLayout::ticks] = sample[SampleLayout::interfere_ticks] = 0;
      sample[SampleLayout::operations] = cycles * batch;
    }
  };
  const auto add_calls = [&](std::size_t arm, std::uint64_t calls) {
    Subject& stage = subjects_[arm / 2];
    Ticks ticks = 0;
    std::uint64_t segments = 0;
    for (std::uint64_t i = 0; i < calls; ++i, ++progress_) {
      for (const detail::Tally& tally : call(stage, 0, untreated_).tallies) {
        ticks += tally.ticks;
        segments += tally.segments;
      }
    }
    for (std::size_t phase = 0; phase < layout_.phases.size(); ++phase) {
      row[layout_.offset(arm, phase) + SampleLayout::ticks] += ticks;
      segments_[arm * layout_.phases.size() + phase] = segments * cycles * batch / calls;
    }
  };

  const std::size_t arms = job_.protocol.arms.size();
  for (std::size_t arm = 1; arm < arms; arm += 2) {
    rewarm(arm);
    clear(arm);
    add_calls(arm, cycles * batch);
    subjects_[arm / 2].last_warm = tick();
  }
  // The caches and predictors settle into the alternation first. Before a long cycle the loops above have
  // done that, since they were one.
  const auto untimed = static_cast<std::uint64_t>(
      cycle_ns > 10 * settle_ns ? 0 : 1 + Rewarming::limit_ns(cycle_ns, 0) / cycle_ns);
  for (std::uint64_t cycle = 0; cycle < untimed + cycles; ++cycle) {
    for (std::size_t arm = 0; arm < arms; arm += 2) {
      if (cycle == untimed) clear(arm);
      add_calls(arm, batch);
    }
  }
}

}  // namespace rib
