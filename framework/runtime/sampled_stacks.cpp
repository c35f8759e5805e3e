// The turns of a protocol that samples stacks: one timed call, and then the calls that a timer's signal hits.

#include "runtime/sampler.hpp"

namespace rib {

void Sampler::prepare_stacks() {
  const Subject& subject = subjects_.front();
  subject.instance->make_room_for_counts();
  stack_sampler_.emplace(job_.protocol, subject.instance->ledger(),
                         subject.window > 0 ? subject.settled_ticks : subject.call_ns * job_.ticks_per_ns,
                         subject.call_ns, job_.seed, awake_);
}

// The untimed calls that follow each setting of the timer re-warm the subject, unless it must settle together
// with a co-runner.
void Sampler::sample_stacks(std::size_t arm, bool rewarms, std::span<std::uint64_t> row) {
  const Arm& described = job_.protocol.arms[arm];
  Subject& subject = subjects_[described.subject];
  if (rewarms && described.accompanied) rewarm(arm);
  subject.instance->count_with(&*stack_sampler_);
  for (std::uint64_t i = 0; i <= (stack_sampler_->is_hindered() ? 0 : job_.protocol.sampled_calls); ++i) {
    stack_sampler_->set(arm, i == 0);
    while (subject.window > 0 && tick() < stack_sampler_->warm_at()) call(subject, 0, untreated_);
    stack_sampler_->begin_call();
    const detail::Ledger& ledger = call(subject, 0, described);
    stack_sampler_->end_call();
    if (i == 0) write_sample(ledger, arm, row);
  }
  subject.instance->count_with(nullptr);
}

}  // namespace rib
