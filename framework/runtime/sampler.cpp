#include "runtime/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/hash.hpp"
#include "counters/event_set.hpp"
#include "platform/affinity.hpp"
#include "platform/arch/core.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"
#include "runtime/thread_watch.hpp"

namespace rib {
namespace {

/// Vector units that sleep wake within this time.
constexpr double waking_ns = 10e3;

/// Google Benchmark discards at least so much, while it finds the number of iterations.
constexpr double least_long_warm_up_ns = 50e6;

void spin_awake_for(Ticks duration) {
  for (const Ticks start = tick(); tick() - start < duration;) vector_pulse();
  end_vector_pulses();
}

/// A sample from a misused meter would be a wrong number, so it fails the point.
void require_proper_use(const Instance& instance, const detail::Ledger& ledger, bool interferes) {
  const auto refuse = [&](std::string_view fault) {
    throw std::logic_error(fmt::format("{} {}", instance.name(), fault));
  };
  if (ledger.misused || ledger.running) {
    refuse("misuses the meter; each start() needs one stop(), and interfere() and phase() go outside them");
  }
  if (interferes && ledger.interferences == 0) {
    refuse("never calls meter.interfere(), so nothing would interfere; call it before start()");
  }
  for (std::size_t phase = 0; phase < ledger.tallies.size(); ++phase) {
    if (ledger.tallies[phase].segments > 0) continue;
    refuse(ledger.declaration.phases.empty()
               ? "never starts the meter; put start() and stop() around the work"
               : "never starts the meter in phase " + ledger.declaration.phases[phase]);
  }
}

}  // namespace

Sampler::Sampler(const Job& job, Baton& baton, const HostOf& host_of, std::span<std::uint64_t> segments,
                 std::atomic<std::uint64_t>& progress)
    : job_(job),
      baton_(baton),
      segments_(segments),
      progress_(progress),
      layout_(job.layouts().front()),
      subjects_(job.stages.size()),
      awake_(job.awake && has_vector_pulse()) {
  const std::size_t processes = job.protocol.processes();
  for (const Arm& arm : job.protocol.arms) process_of_arm_.push_back(job.protocol.process_of(arm.subject));
  // Who is set up first changes from run to run, since what is allocated later may lie in better memory.
  for (std::size_t turn = 0; turn < processes; ++turn) {
    if (baton_.give_to((job.seed + turn) % processes)) set_up(host_of);
  }
  for (const Arm& arm : job.protocol.arms)
    warmth_.emplace_back(subjects_[arm.subject].settled_ticks, job.step_ticks);
  if (job.protocol.sampled_calls > 0) prepare_stacks();
  if (job.protocol.tracing_ns == 0) return;
  tracer_.emplace(job.protocol.tracing_ns, job.protocol.traces_one_call, job.ticks_per_ns);
  subjects_.front().instance->make_room_for_counts();
  leveller_.emplace(job.protocol, job.seed, job.ticks_per_ns);
}

void Sampler::set_up(const HostOf& host_of) {
  const std::span<const int> cpus = job_.spare_cpus.empty() ? job_.cpus : job_.spare_cpus;
  // By way of the measuring CPU, on which the thread then stays unless it must give way.
  const auto use_cpus = [&](bool all) {
    if (!cpus.empty()) pin_to(cpus.front());
    if (all && cpus.size() > 1) pin_to(cpus);
  };
  for (std::size_t i = 0; i < job_.stages.size(); ++i) {
    const Stage& stage = job_.stages[i];
    if (!stage.interferes() && job_.protocol.process_of(i) != baton_.own_process()) continue;
    const std::uint64_t seed = stage.interferes() ? Hash().add(job_.seed).add(stage.name).value() : job_.seed;
    detail::Host& host = host_of(stage);
    const auto make = [&] {
      return std::make_unique<Instance>(stage, seed, host, job_.ticks_per_ns,
                                        job_.protocol.apart && !stage.interferes(), job_.protocol.is_long);
    };
    use_cpus(!stage.interferes());  // which the threads that it starts inherit
    if (!stage.interferes()) {
      subjects_[i].instance = make();
      continue;
    }
    const std::vector<pid_t> before = thread_ids();
    if (stage.runs_alongside()) {
      co_runners_.push_back(
          std::make_unique<CoRunner>(job_.co_runner_cpus.at(co_runners_.size()), host, make));
    } else {
      trashers_.push_back(make());
    }
    std::ranges::set_difference(thread_ids(), before, std::back_inserter(foreign_threads_));
  }
  use_cpus(true);
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    Subject& subject = subjects_[i];
    if (!subject.instance) continue;
    const bridge::Length& length = subject.instance->length();
    if (job_.protocol.is_long)
      subject.long_run.emplace(subject.instance->ledger(), length, job_.stages[i].type->iterates);
    if (job_.protocol.is_long && length.iterations > 0) return;  // it has those iterations and no others
    const ThreadWatch watch(foreign_threads_);
    if (const double ns = std::max(length.warm_up_ns, job_.protocol.is_long ? least_long_warm_up_ns : 0);
        ns > 0)
      keep_calling(subject, ns);
    size_up(subject);
    const bool has_threads =
        cpus.size() > 1 && (watch.others_work() || thread_ids().size() > foreign_threads_.size() + 1);
    uses_several_cpus_ |= has_threads && others_work_for(subject);
  }
  settle_cpus();
}

void Sampler::keep_calling(Subject& subject, double ns) {
  for (const Ticks start = tick(); static_cast<double>(tick() - start) < ns * job_.ticks_per_ns; ++progress_)
    call(subject, 0, untreated_);
}

// Threads that only served the set-up may spin for some milliseconds after it, and the kernel accounts for a
// running thread only at its ticks.
bool Sampler::others_work_for(Subject& subject) {
  constexpr double settling_ns = 20e6;
  constexpr double watching_ns = 30e6;
  if (subject.call_ns < settling_ns) keep_calling(subject, settling_ns);
  const ThreadWatch watch(foreign_threads_);
  keep_calling(subject, watching_ns);
  return watch.others_work();
}

void Sampler::settle_cpus() {
  const auto is_treated = [](const Arm& arm) {
    return arm.before != Arm::Before::nothing || arm.accompanied;
  };
  if (uses_several_cpus_ && (!job_.cpus_are_stated || job_.needs_whole_subject) &&
      std::ranges::any_of(job_.protocol.arms, is_treated))
    throw UsesSeveralCpus();
  if (!uses_several_cpus_ && !job_.spare_cpus.empty()) pin_own_threads(job_.cpus);
}

void Sampler::pin_own_threads(std::span<const int> cpus) const {
  for (const pid_t thread : thread_ids()) {
    if (std::ranges::count(foreign_threads_, thread) == 0) pin_to(cpus, thread);
  }
}

void Sampler::size_up(Subject& subject) {
  const auto ns_since = [&](Ticks start) { return static_cast<double>(tick() - start) / job_.ticks_per_ns; };
  const auto index = static_cast<std::size_t>(&subject - subjects_.data());
  const bool is_interfered = std::ranges::any_of(job_.protocol.arms, [&](const Arm& arm) {
    return arm.subject == index && arm.before == Arm::Before::interference;
  });
  Ticks start = tick();
  const Arm first{.before = is_interfered ? Arm::Before::interference : Arm::Before::nothing};
  call(subject, 0, first);
  subject.call_ns = ns_since(start + interfered_);

  // The first call is cold, so unless it was very long more follow, until the workload has settled.
  double quickest_ticks = std::numeric_limits<double>::infinity();
  for (start = tick(); subject.call_ns < 40 * settle_ns && ns_since(start) < settle_ns;) {
    subject.window = std::max<std::size_t>(Rewarming::window_for(subject.call_ns), 1);
    const Ticks begun = tick();
    subject.settled_ticks = window_ticks(subject);
    subject.call_ns = std::min(subject.call_ns, ns_since(begun) / static_cast<double>(subject.window));
    quickest_ticks = std::min(quickest_ticks, subject.settled_ticks);
    subject.growth = (subject.settled_ticks + job_.step_ticks + 1) / (quickest_ticks + job_.step_ticks + 1);
  }
  subject.window = Rewarming::window_for(subject.call_ns);
  subject.last_warm = tick();
}

void Sampler::count_with(detail::Counters& counters, SampleLayout layout) {
  layout_ = std::move(layout);
  empty_bracket_.count_with(&counters);
  for (const Subject& subject : subjects_) {
    if (subject.instance) subject.instance->count_with(&counters);
  }
}

void Sampler::happen() {
  const Arm& arm = *treatment_;
  const bool levels = arm.levelling.depth != Levelling::Depth::none;
  if (arm.before == Arm::Before::nothing && !levels) return;
  const Ticks start = tick();
  if (arm.before == Arm::Before::spin) {
    const Ticks duration = arm.spin_ns > 0 ? static_cast<Ticks>(arm.spin_ns * job_.ticks_per_ns) : spin_;
    awake_ ? spin_awake_for(duration) : spin_for(duration);
  } else if (arm.before == Arm::Before::interference) {
    for (const auto& trasher : trashers_) {
      trasher->run();
      // RIB's chains use the vector units as they go. After any other interferer, this wakes them.
      if (awake_) spin_awake_for(static_cast<Ticks>(waking_ns * job_.ticks_per_ns));
    }
  }
  if (levels) leveller_->level(arm.levelling);
  interfered_ += tick() - start;
}

// Re-warming calls and the samples of every arm go through this one call site, so that they train and meet
// the same branch predictors.
[[gnu::noinline]] const detail::Ledger& Sampler::call(Subject& subject, std::uint64_t untimed,
                                                      const Arm& treatment) {
  const detail::Ledger* ledger = nullptr;
  for (std::uint64_t left = untimed + 1; left > 0; --left) {
    treatment_ = left == 1 ? &treatment : &untreated_;
    interfered_ = 0;
    ledger = &subject.instance->run(this);
  }
  require_proper_use(
      *subject.instance, *ledger,
      job_.protocol.tracing_ns > 0 || !trashers_.empty() || treatment.before == Arm::Before::spin);
  if (treatment.before == Arm::Before::interference)
    spin_ = interfered_ / std::max<std::uint64_t>(ledger->interferences, 1);
  return *ledger;
}

double Sampler::window_ticks(Subject& subject) {
  const std::span window = std::span(window_).first(subject.window);
  for (Ticks& ticks : window) {
    ticks = 0;
    for (const detail::Tally& tally : call(subject, 0, untreated_).tallies) ticks += tally.ticks;
  }
  const auto middle = window.begin() + std::ssize(window) / 2;
  std::nth_element(window.begin(), middle, window.end());
  return static_cast<double>(*middle);
}

void Sampler::rewarm(std::size_t arm) {
  const bool accompanied = job_.protocol.arms[arm].accompanied;
  Subject& subject = subjects_[job_.protocol.arms[arm].subject];
  const Ticks start = tick();
  const double away_ns = static_cast<double>(start - subject.last_warm) / job_.ticks_per_ns;
  const double limit_ns = accompanied ? settle_ns : Rewarming::limit_ns(subject.call_ns, away_ns);
  ++rewarmings_;
  warmth_[arm].begin();
  for (bool is_warm = subject.window == 0; !is_warm; rewarm_calls_ += subject.window) {
    const double ticks = window_ticks(subject);
    const bool is_late = static_cast<double>(tick() - start) >= limit_ns * job_.ticks_per_ns;
    // Beside a co-runner there is no time to come back to, so the two get the whole limit to settle together.
    is_warm = accompanied ? is_late : warmth_[arm].is_done(ticks, is_late);
  }
}

void Sampler::write_sample(const detail::Ledger& ledger, std::size_t arm, std::span<std::uint64_t> row) {
  const std::size_t reported = ledger.declaration.figures.size();
  // A study may give other arms other workloads, whose figures have no columns.
  const bool has_columns =
      job_.stages[job_.protocol.arms[arm].subject].type->name == job_.stages.front().type->name &&
      SampleLayout::first_figure + reported == layout_.first_throughput;
  for (std::size_t phase = 0; phase < layout_.phases.size(); ++phase) {
    const auto sample = row.subspan(layout_.offset(arm, phase), layout_.sample_words());
    sample[SampleLayout::ticks] = ledger.tallies[phase].ticks;
    sample[SampleLayout::operations] = ledger.tallies[phase].operations;
    sample[SampleLayout::interfere_ticks] = interfered_;
    segments_[arm * layout_.phases.size() + phase] = ledger.tallies[phase].segments;
    for (std::size_t i = 0; i < layout_.figures.size(); ++i) {
      const double value = has_columns && i < reported ? ledger.figures[phase * reported + i]
                                                       : std::numeric_limits<double>::quiet_NaN();
      sample[SampleLayout::first_figure + i] = std::bit_cast<std::uint64_t>(value);
    }
  }
  if (ledger.counters != nullptr && !stack_sampler_) write_counts(ledger, arm, row);
}

void Sampler::write_counts(const detail::Ledger& ledger, std::size_t arm, std::span<std::uint64_t> row) {
  // Measured beside every sample, since the back end may change its way of reading at any time.
  counters::count_empty_bracket(empty_bracket_);
  const auto as_figure = [](std::uint64_t count) {
    // Signed, since a preset that PAPI computes as a difference may fall below zero.
    return std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(count)));
  };
  for (std::size_t phase = 0; phase < layout_.phases.size(); ++phase) {
    const auto sample = row.subspan(layout_.offset(arm, phase), layout_.sample_words());
    for (std::size_t word = layout_.first_count, event = 0; word < sample.size(); word += 2, ++event) {
      sample[word] = as_figure(ledger.counts[phase][event]);
      sample[word + 1] = as_figure(empty_bracket_.counts[0][event] * ledger.tallies[phase].segments);
    }
  }
}

// Inlined, so that the traced calls use the very lines of the stack that the samples will.
[[gnu::always_inline]] inline void Sampler::trace(Subject& subject) {
  tracer_->prepare();
  call(subject, subject.window, untreated_);  // what the call allocates settles where it will stay
  while (detail::Counters* const stepper = tracer_->next_call()) {
    subject.instance->count_with(stepper);
    call(subject, 0, untreated_);
  }
  subject.instance->count_with(nullptr);
  leveller_->learn(tracer_->footprint());
}

std::string Sampler::footprint() {
  return is_traced_ ? tracer_->report(thread_ids().size() - foreign_threads_.size() - 1) : "";
}

void Sampler::take_turn(std::size_t arm, bool rewarms, std::span<std::uint64_t> words) {
  const Arm& described = job_.protocol.arms[arm];
  Subject& subject = subjects_[described.subject];
  const std::span co_runners = std::span(co_runners_).first(described.accompanied ? co_runners_.size() : 0);
  const std::size_t stride = layout_.row_words();
  if (tracer_ && !std::exchange(is_traced_, true)) trace(subject);
  for (const auto& co_runner : co_runners) co_runner->resume();
  if (stack_sampler_) {
    sample_stacks(arm, rewarms, words);
  } else {
    if (rewarms) rewarm(arm);
    // Judging a window has branches of its own, which a short call would feel. A few more calls come between.
    std::uint64_t untimed = rewarms ? subject.window / 4 : 0;
    // With a fixed number, a workload that goes round a list of inputs would give each arm inputs of its own.
    if (rewarms && subject.window > 0 && !job_.protocol.apart)
      untimed += (job_.seed + rewarmings_) * 0x9e37'79b9'7f4a'7c15 >> 63;
    for (std::size_t at = 0; at < words.size(); at += stride)
      write_sample(call(subject, std::exchange(untimed, 0), described), arm, words.subspan(at, stride));
  }
  subject.last_warm = tick() - interfered_;

  for (std::size_t i = 0; i < co_runners.size(); ++i) {
    const auto throughput = std::bit_cast<std::uint64_t>(co_runners[i]->pause());
    for (std::size_t at = 0; at < words.size(); at += stride) {
      for (std::size_t phase = 0; phase < layout_.phases.size(); ++phase)
        words[at + layout_.offset(arm, phase) + layout_.first_throughput + i] = throughput;
    }
  }
}

// Nothing is allocated between the start of a benchmark's function and its end, since it may count that.
void Sampler::take_long_run(std::span<std::uint64_t> row) {
  const Protocol& protocol = job_.protocol;
  std::optional<ThreadWatch> watch;
  for (int turn = 1; turn <= LongRun::turns; ++turn) {
    for (const std::size_t arm :
         protocol.orders[(job_.seed + static_cast<std::uint64_t>(turn)) % protocol.orders.size()]) {
      if (!baton_.give_to(process_of_arm_[arm])) continue;
      Subject& subject = subjects_[protocol.arms[arm].subject];
      if (turn == 1) subject.instance->restart();
      // A subject with a fixed number of iterations has made no call yet that would show its threads.
      if (turn == 1 && subject.instance->length().iterations > 0 && job_.spare_cpus.size() > 1)
        watch.emplace(foreign_threads_);
      for (; subject.long_run->is_behind(turn); ++progress_) {
        const Ticks start = tick();
        const detail::Ledger& ledger = call(subject, 0, untreated_);
        subject.long_run->add(ledger, tick() - start);
      }
      if (watch && watch->others_work()) {
        watch.reset();
        uses_several_cpus_ = true;
        if (turn > 1) pin_own_threads(job_.spare_cpus);
      }
      // Alone, a thread stays where it is, but processes that take turns would drift apart.
      if (turn == 1 && watch && protocol.processes() > 1) pin_to(job_.cpus);
      if (turn < LongRun::turns) continue;
      subject.remarks = subject.instance->finish();
      write_sample(subject.long_run->total(), arm, row);
    }
  }
}

void Sampler::repeat(std::uint64_t number, std::span<std::uint64_t> words) {
  const Protocol& protocol = job_.protocol;
  if (protocol.is_long) return take_long_run(words);
  if (protocol.sharing == Sharing::pipeline) return take_pipeline(words);
  for (const std::size_t arm : protocol.orders[number % protocol.orders.size()]) {
    const Arm* const previous = std::exchange(previous_, &protocol.arms[arm]);
    // Subjects that are apart begin every turn alike, whoever had the one before.
    const bool rewarms = protocol.apart || (previous != nullptr ? needs_rewarming(*previous, *previous_)
                                                                : protocol.arms.size() > 1);
    if (baton_.give_to(process_of_arm_[arm])) take_turn(arm, rewarms, words);
  }
}

std::string Sampler::finish() {
  std::string remarks;
  for (const Subject& subject : subjects_) {
    std::string own = subject.remarks ? *subject.remarks : subject.instance ? subject.instance->finish() : "";
    if (&subject == subjects_.data()) remarks = std::move(own);
  }
  return remarks;
}

}  // namespace rib
