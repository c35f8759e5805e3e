#include "runtime/program_sampler.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <random>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "counters/descendants.hpp"
#include "platform/affinity.hpp"
#include "platform/arch/core.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"
#include "runtime/speed_log.hpp"

namespace rib {
namespace {

/// Unless the user says otherwise, interference takes at most so many times as long as the program.
constexpr double most_interference = 10;

constexpr double not_reported = std::numeric_limits<double>::quiet_NaN();

void wait_out(Ticks duration, bool awake) {
  if (!awake) return spin_for(duration);
  for (const Ticks start = tick(); tick() - start < duration;) vector_pulse();
  end_vector_pulses();
}

}  // namespace

ProgramSampler::ProgramSampler(const Job& job, const HostOf& host_of, const RunBuffer& buffer)
    : job_(job), buffer_(buffer) {
  const bool has_two_cores = job.protocol.sharing == Sharing::two_cores;
  if (has_two_cores && job.other_core < 0) throw Skip("this process may use no CPU on another core");
  std::map<std::size_t, detail::Host*> hosts;
  for (const Arm& arm : job.protocol.arms) {
    const Stage& stage = job.stages[arm.subject];
    if (!is_command(*stage.type)) throw std::runtime_error("a command can be compared only with commands");
    if (!hosts.contains(arm.subject)) hosts[arm.subject] = &host_of(stage);
    host_ = hosts.at(arm.subject);
    has_two_cores&& arm.subject > 0 ? pin_to(job.other_core) : pin_to(job.cpus);  // which the copy inherits
    const Runner& added = runners_.emplace_back(stage, *host_, runners_.size(), job.patience);
    if (runners_.size() > 1 && arm.subject == 0 && arm.before == Arm::Before::nothing) undisturbed_ = &added;
    if (arm.before == Arm::Before::spin) idle_ = &added;
  }
  pin_to(job.cpus.front());
  // A program that has nobody to give way to is never stopped.
  if (job.stages.size() > 1)
    quantum_ns_ = runners_.front().copy.invocation().quantum_ns.value_or(quantum_ns_);
  copies_ = runners_.front().copy.invocation().copies;
  // Whole runs are prepared and cleaned up one by one, so that no two copies ever exist at once.
  are_apart_ = !std::isfinite(quantum_ns_) || std::ranges::any_of(runners_, [](const Runner& runner) {
    return runner.copy.invocation().copies == Copies::apart;
  });
  add_interferers(host_of);
}

void ProgramSampler::add_interferers(const HostOf& host_of) {
  double planned_ns = 0;
  for (const Stage& stage : job_.stages) {
    if (!stage.interferes()) continue;
    const std::uint64_t seed = Hash().add(job_.seed).add(stage.name).value();
    detail::Host& host = host_of(stage);
    const auto make = [&] { return std::make_unique<Instance>(stage, seed, host, job_.ticks_per_ns); };
    if (stage.runs_alongside()) {
      co_runners_.push_back(
          std::make_unique<CoRunner>(job_.co_runner_cpus.at(co_runners_.size()), host, make));
    } else {
      trashers_.push_back(make());
      planned_ns += stage.type->needs({stage.values, Role::interfering, seed, job_.scratch}).call_ns;
    }
  }
  const Ticks first = treat(Arm::Before::interference);
  const double measured_ns =
      static_cast<double>(std::min(first, treat(Arm::Before::interference))) / job_.ticks_per_ns;
  // The interferers' own estimate is the same in every run, and so keeps the schedule fixed, unless it is far
  // out.
  const bool is_far_out = measured_ns > 4 * planned_ns || planned_ns > 8 * measured_ns;
  every_ = trashers_.empty() || !std::isfinite(quantum_ns_) ? 1 : runners_.front().copy.invocation().every;
  if (every_ == 0) every_ = every_for(is_far_out ? measured_ns : planned_ns, most_interference * quantum_ns_);
  if (every_ > 1) host_->warn("some-turns");
}

Ticks ProgramSampler::treat(Arm::Before before) {
  if (before == Arm::Before::nothing) return 0;
  const Ticks start = tick();
  if (before == Arm::Before::spin) {
    wait_out(spin_, job_.awake && has_vector_pulse());
    return tick() - start;
  }
  for (const auto& trasher : trashers_) trasher->run();
  return spin_ = tick() - start;
}

void ProgramSampler::take_block(const Block& block) {
  const std::size_t arm = block.arm;
  const Arm& described = job_.protocol.arms[arm];
  Runner& runner = runners_[arm];
  if (runner.copy.progress().has_ended) return;
  const std::span co_runners = std::span(co_runners_).first(described.accompanied ? co_runners_.size() : 0);
  const std::int64_t start_ns = monotonic_ns();
  for (const auto& co_runner : co_runners) co_runner->resume();
  for (std::uint64_t turn = 0; turn < block.turns && !runner.copy.progress().has_ended; ++turn) {
    if (turn < block.treated && described.before != Arm::Before::nothing) {
      runner.treated += treat(described.before);
      // Every copy begins its block cold, since the interference came after its last one.
      const bool is_shared =
          turn == 0 && !are_apart_ && undisturbed_ != nullptr && !undisturbed_->copy.progress().has_ended;
      runner.interferences += is_shared ? 0 : 1;
    }
    runner.copy.take_turn(quantum_ns_);
  }
  const double seconds = static_cast<double>(monotonic_ns() - start_ns) / 1e9;
  for (std::size_t i = 0; i < co_runners.size(); ++i)
    runner.operations[i] += seconds * co_runners[i]->pause();
  runner.accompanied_s += co_runners.empty() ? 0 : seconds;
}

void ProgramSampler::prepare(std::size_t arm, bool is_trial) {
  Runner& runner = runners_[arm];
  runner.copy.prepare(is_trial);
  runner.treated = 0;
  runner.interferences = 0;
  runner.operations.assign(co_runners_.size(), 0);
  runner.accompanied_s = 0;
  if (runner.counters) runner.counters->read(runner.counts);
}

std::vector<std::string> ProgramSampler::finish(std::size_t arm) {
  Runner& runner = runners_[arm];
  if (runner.counters) {
    const counters::Counts before = runner.counts;
    runner.counters->read(runner.counts);
    for (std::size_t i = 0; i < before.size(); ++i) runner.counts[i] -= before[i];
  }
  return runner.copy.finish();
}

void ProgramSampler::finish_together(std::span<const std::size_t> arms) {
  std::set<std::string> written;
  for (const std::size_t arm : arms) {
    for (const std::string& file : finish(arm)) {
      if (!written.insert(file).second) note_shared(file);
    }
  }
}

void ProgramSampler::note_shared(const std::string& file) {
  are_apart_ |= copies_ == Copies::chosen;
  host_->warn("shared-file");
  buffer_.outcome().warning.set(fmt::format(
      "{} was written while copies of the program ran side by side; have each write into its "
      "{{scratch}}{}",
      one_line(file), job_.protocol.sharing == Sharing::none ? ", or set copies = \"apart\"" : ""));
}

// A temporary file has another name in each run, and a cache is filled only once. So a file counts when a
// second run writes it too.
void ProgramSampler::try_alone() {
  std::set<std::string> written;
  std::set<std::size_t> tried;
  for (std::size_t arm = 0; arm < runners_.size(); ++arm) {
    if (copies_ != Copies::trial && !tried.insert(job_.protocol.arms[arm].subject).second) continue;
    for (int run = 0; run < 2; ++run) {
      prepare(arm, true);
      runners_[arm].copy.take_turn(program::unlimited_ns);
      const std::vector<std::string> files = finish(arm);
      if (files.empty()) break;
      for (const std::string& file : files) {
        if (written.insert(file).second) continue;
        are_apart_ = true;
        host_->warn("writes-file");
      }
    }
  }
  ran_alone_ = true;
}

void ProgramSampler::take_turns(std::span<const std::size_t> arms, std::uint64_t number) {
  const auto runs = [&](std::size_t arm) { return !runners_[arm].copy.progress().has_ended; };
  const program::Progress& last = runners_.front().copy.progress();
  const std::uint64_t turns = last.has_ended ? last.turns : std::numeric_limits<std::uint64_t>::max();
  for (const std::size_t arm : arms) prepare(arm);
  const std::vector<Block> round = round_of(job_.protocol, arms, every_);
  for (const Block& block : lead_of(round, arms.size(), turns, std::mt19937_64(number)())) take_block(block);
  while (std::ranges::any_of(arms, runs)) {
    for (const Block& block : round) take_block(block);
  }
}

void ProgramSampler::repeat(std::uint64_t number) {
  if (job_.protocol.sharing != Sharing::none) return take_pair(number);
  if (copies_ == Copies::trial) return try_alone();
  const std::vector<std::vector<std::size_t>> orders = balanced_orders(runners_.size());
  const std::vector<std::size_t>& order = orders[number % orders.size()];
  const std::size_t at_once = are_apart_ ? 1 : order.size();
  for (std::size_t first = 0; first < order.size(); first += at_once) {
    const std::span arms = std::span(order).subspan(first, at_once);
    try {
      take_turns(arms, number);
    } catch (const program::Failed& error) {
      try {
        finish_together(arms);               // a file that they share may be the cause
      } catch (const std::runtime_error&) {  // the first failure is the one to tell
      }
      if (!ran_alone_) throw;
      throw program::Failed(
          error.stage,
          fmt::format("{}. It ran well alone, but {}; if that is the cause, set quantum = \"whole\"{}",
                      error.what(), stopping_breaks,
                      at_once == 1 ? "" : ", and if it cannot run twice at once, copies = \"apart\""));
    }
    finish_together(arms);
  }
}

double ProgramSampler::ns_of(const Runner& runner) const {
  const program::Progress& progress = runner.sample();
  return runners_.front().copy.invocation().by_wall_clock ? progress.wall_ns : progress.cpu_ns;
}

double ProgramSampler::lost_ns_per_turn(const Runner* runner) const {
  if (runner == nullptr || undisturbed_ == nullptr || runner->interferences == 0) return not_reported;
  return (ns_of(*runner) - ns_of(*undisturbed_)) / static_cast<double>(runner->interferences);
}

void ProgramSampler::warn_of(const Runner& runner) {
  constexpr double least_seen_ns = 10e6;  // in less, it was looked at too seldom
  constexpr double least_turns = 10;
  const program::Progress& progress = runner.sample();
  if (progress.left_processes && job_.protocol.subjects().size() > 1)
    throw runner.copy.failure(left_running_reason);
  if (progress.left_processes) host_->warn("left-running");
  if (runner.copy.invocation().by_wall_clock || progress.wall_ns < least_seen_ns) return;
  if (progress.runnable_threads < 0.5) host_->warn("mostly-waits");
  if (progress.runnable_threads > 1.5 && !job_.cpus_are_stated) host_->warn("threads-share-cpu");
  const auto turns = static_cast<double>(progress.turns);
  if (!std::isfinite(quantum_ns_) || turns < least_turns) return;
  if (progress.cpu_ns > 1.5 * turns * quantum_ns_ * static_cast<double>(job_.cpus.size()))
    host_->warn("long-turns");
  if (progress.runnable_threads > 0.9 && progress.cpu_ns < 0.7 * progress.wall_ns) host_->warn("disturbed");
}

void ProgramSampler::write_row(const SampleLayout& layout, std::span<std::uint64_t> row) {
  for (std::size_t arm = 0; arm < runners_.size(); ++arm) {
    const Runner& runner = runners_[arm];
    const program::Progress& progress = runner.sample();
    const std::span sample = row.subspan(layout.offset(arm, 0), layout.sample_words());
    const auto put = [&](std::size_t word, double value) {
      sample[word] = std::bit_cast<std::uint64_t>(value);
    };
    const auto report = [&](CommandFigure figure, double value) {
      put(SampleLayout::first_figure + static_cast<std::size_t>(figure), value);
    };
    sample[SampleLayout::ticks] = static_cast<std::uint64_t>(ns_of(runner) * job_.ticks_per_ns);
    sample[SampleLayout::operations] = 1;
    sample[SampleLayout::interfere_ticks] = runner.treated;
    buffer_.segments()[arm] = 1;
    const auto interferences = static_cast<double>(runner.interferences);
    report(CommandFigure::lost_ns_per_turn, lost_ns_per_turn(&runner));
    report(CommandFigure::idle_ns_per_turn, lost_ns_per_turn(idle_));
    report(CommandFigure::interferences, interferences);
    report(CommandFigure::turns, static_cast<double>(progress.turns));
    report(CommandFigure::runnable_threads, progress.runnable_threads);
    report(CommandFigure::peak_bytes, progress.peak_bytes);
    report(CommandFigure::busy_cpus, progress.busy_ns / progress.wall_ns);
    for (std::size_t i = 0; i < co_runners_.size(); ++i)
      put(layout.first_throughput + i,
          runner.accompanied_s > 0 ? runner.operations[i] / runner.accompanied_s : not_reported);
    for (std::size_t word = layout.first_count, event = 0; word < sample.size(); word += 2, ++event) {
      put(word, static_cast<double>(runner.counts[event]));
      put(word + 1, 0);  // the counters are read from outside the program
    }
    warn_of(runner);
    if (arm == 0 && undisturbed_ != nullptr && !trashers_.empty() && std::isfinite(quantum_ns_) &&
        interferences < 3)
      host_->warn("few-turns");
  }
}

void ProgramSampler::take_passes() {
  std::optional<RealtimePriority> priority;
  if (job_.realtime) priority.emplace();
  if (copies_ == Copies::chosen && !are_apart_) try_alone();
  Outcome& outcome = buffer_.outcome();
  std::span<std::uint64_t> words = buffer_.samples();
  const std::vector<SampleLayout> layouts = job_.layouts();
  for (std::size_t pass = 0; pass < layouts.size(); ++pass) {
    for (Runner& runner : runners_) {
      runner.counters.reset();
      if (pass > 0)
        runner.counters = counters::count_descendants(job_.counter_passes[pass - 1], runner.copy.keeper());
    }
    const std::size_t stride = layouts[pass].row_words();
    SpeedLog speed(job_.rows(), job_.ticks_per_ns);
    const std::int64_t start_ns = monotonic_ns();
    for (std::uint64_t i = 0; i < job_.warmup + job_.rows(); ++i) {
      const std::uint64_t slot = i - std::min(i, job_.warmup);  // the warm-up's samples are overwritten
      repeat(job_.seed + i);
      write_row(layouts[pass], words.subspan(slot * stride, stride));
      speed.note(slot);
      ++outcome.repeats_done;
    }
    words = words.subspan(job_.rows() * stride);
    if (pass == 0)
      outcome.circumstances = {
          .wall_ns = monotonic_ns() - start_ns, .core_ghz = speed.ghz(), .nops_per_ns = speed.nops_per_ns()};
  }
}

}  // namespace rib
