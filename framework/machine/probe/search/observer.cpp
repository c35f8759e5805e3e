#include "machine/probe/search/observer.hpp"

#include <algorithm>
#include <cmath>

namespace rib::probe {
namespace {

// Five hundred steps of a 25 MHz timer, yet short enough to fit between interrupts.
constexpr double sample_ns = 20'000;
// A second thread takes about half of the front end.
constexpr double least_share_of_best_pace = 0.9;
// Until the canary is in place, only the pace can expose a thread that runs now and then.
constexpr double least_unguarded_share_of_best_pace = 0.96;
constexpr double most_canary_slowdown = 1.15;
constexpr double most_frequency_drift = 0.015;
constexpr double most_steady_spread = 1.05;
// Even on a quiet core, a predictor may fall into a slower state for most samples. Not the least of them,
// which a mistimed cycle can put too low.
constexpr double undisturbed_share = 0.125;

/// Whole rounds of `length` steps. A first look of at least `trial_steps` shows how many it takes.
std::size_t steps_for_sample(TimedLoop& trial, std::size_t length, std::size_t trial_steps = 1024) {
  const double step_ns = std::max(trial.ns_per_step(std::max(length, trial_steps)), 0.005);
  return length * static_cast<std::size_t>(std::ceil(sample_ns / step_ns / static_cast<double>(length)));
}

std::size_t steps_for_sample(TimedLoop& trial, const Routine& routine) {
  const bool paired_loads =
      routine.kind == Routine::Kind::loads_around_nops || routine.kind == Routine::Kind::loads_around_zeroing;
  return paired_loads ? steps_for_sample(trial, 1, 32)
                      : steps_for_sample(trial, std::max<std::size_t>(routine.extent, 1));
}

}  // namespace

Observer::Observer(Machine& machine, double budget_ns, std::uint64_t seed)
    : machine_(machine),
      start_ns_(machine.now_ns()),
      budget_ns_(budget_ns),
      turn_ends_ns_(budget_ns),
      random_(seed) {
  // Lets the clock rise from idle, and shows the pace to expect.
  while (elapsed_ns() < 20e6) check();
}

void Observer::set_canary(Walk walk, double hit_cycles) {
  canary_.reset();
  canary_walk_ = std::move(walk);
  canary_ = machine_.prepare(canary_walk_);
  canary_limit_cycles_ = most_canary_slowdown * hit_cycles;
}

void Observer::check() {
  const Pace pace = machine_.pace();
  // Whatever delays the additions makes a pace look fast, and no true one could then match it. So the best is
  // one that held for several checks in a row, at a steady clock.
  recent_[checks_.all % recent_.size()] = pace;
  const auto [fastest, slowest] = std::ranges::minmax(recent_, {}, &Pace::cycle_ns);
  if (slowest.cycle_ns <= most_steady_spread * fastest.cycle_ns) {
    best_nops_ = std::max(best_nops_, std::ranges::min(recent_, {}, &Pace::nops_per_cycle).nops_per_cycle);
  }
  const double least_share = canary_ ? least_share_of_best_pace : least_unguarded_share_of_best_pace;
  // Delayed additions would also make a sample seem to take fewer cycles than it did.
  const bool quiet = pace.cycle_ns <= most_steady_spread * fastest.cycle_ns &&
                     pace.nops_per_cycle >= least_share * best_nops_ &&
                     (!canary_ || canary_->ns_per_step(2048) <= canary_limit_cycles_ * pace.cycle_ns);
  if (checks_.all % 16 == 0) cycles_ns_.push_back(pace.cycle_ns);
  ++checks_.all;
  checks_.quiet += quiet ? 1 : 0;
  last_ = {machine_.now_ns(), pace.cycle_ns, quiet};
}

double Observer::wait_for_quiet() {
  require_time();
  while (!last_.quiet || machine_.now_ns() - last_.at_ns > sample_ns) {
    require_time();
    check();
  }
  return last_.cycle_ns;
}

bool Observer::stayed_quiet(double cycle_before_ns) {
  check();
  if (!last_.quiet || std::abs(last_.cycle_ns / cycle_before_ns - 1) > most_frequency_drift) return false;
  if (trusted_nops_ == 0) trusted_nops_ = best_nops_;
  if (trusted_nops_ < least_share_of_best_pace * best_nops_) throw FalseCalm();
  return true;
}

void Observer::forget() {
  trusted_nops_ = 0;
  canary_.reset();
  records_.clear();
}

std::vector<double> Observer::cycles(std::span<const Walk> walks, std::size_t windows) {
  struct Entry {
    std::unique_ptr<TimedLoop> trial;
    std::size_t steps = 0;
    std::vector<double> samples;
  };
  std::vector<Entry> entries(walks.size());
  for (std::size_t window = 0; window < windows; ++window) {
    for (std::size_t i = 0; i < walks.size(); ++i) {
      Entry& entry = entries[i];
      if (!entry.trial) entry.trial = machine_.prepare(walks[i]);
      if (window == 0) entry.steps = steps_for_sample(*entry.trial, walks[i].offsets.size());
      entry.samples.push_back(quietly([&] { return entry.trial->ns_per_step(entry.steps); }));
      // Some cores stay slow on one copy of such code while others in the same sets exist, so each sample
      // gets its own.
      if (walks[i].is_mispredicted()) entry.trial.reset();
    }
  }
  std::vector<double> lows;
  lows.reserve(entries.size());
  for (const Entry& entry : entries) lows.push_back(quantile(entry.samples, undisturbed_share));
  return lows;
}

double Observer::cycles(const Routine& routine, std::size_t windows) {
  const auto trial = machine_.prepare_routine(routine);
  const std::size_t steps = steps_for_sample(*trial, routine);
  std::vector<double> samples(windows);
  for (double& sample : samples) sample = quietly([&] { return trial->ns_per_step(steps); });
  return quantile(samples, undisturbed_share);
}

double Observer::hasty_cycles(const Walk& walk) {
  const auto trial = machine_.prepare(walk);
  return least_cycles(*trial, steps_for_sample(*trial, walk.offsets.size()));
}

double Observer::hasty_cycles(const Routine& routine) {
  const auto trial = machine_.prepare_routine(routine);
  return least_cycles(*trial, steps_for_sample(*trial, routine));
}

double Observer::least_cycles(TimedLoop& trial, std::size_t steps) {
  return std::min({trial.ns_per_step(steps), trial.ns_per_step(steps), trial.ns_per_step(steps)}) /
         std::min(machine_.pace().cycle_ns, machine_.pace().cycle_ns);
}

void Observer::limit_turn(double share) {
  turn_ends_ns_ = std::min(std::lerp(elapsed_ns(), budget_ns_, share), budget_ns_);
}

void Observer::require_time() {
  if (elapsed_ns() > turn_ends_ns_) throw OutOfTime();
}

double Observer::cycle_ns() const { return median(cycles_ns_); }

double Observer::quiet_share(const Checks& start) const {
  if (checks_.all == start.all) return 1;
  return static_cast<double>(checks_.quiet - start.quiet) / static_cast<double>(checks_.all - start.all);
}

void Observer::record(std::string_view curve, std::size_t extent, double cycles) {
  records_[curve][extent].push_back(cycles);
}

std::vector<Curve> Observer::curves() const {
  std::vector<Curve> curves;
  for (const auto& [name, samples] : records_) {
    Curve& curve = curves.emplace_back();
    curve.name = name;
    for (const auto& [extent, cycles] : samples) {
      curve.points.push_back({static_cast<double>(extent), median(cycles)});
    }
  }
  return curves;
}

}  // namespace rib::probe
