#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/quantile.hpp"
#include "machine/probe/result.hpp"
#include "machine/probe/search/machine.hpp"

namespace rib::probe {

/// One attempt gave no answer, for this reason. Another may.
class Inconclusive : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// No further attempt can change this outcome.
class Hopeless : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The budget is spent, or the part of it that one attempt may take.
class OutOfTime : public std::exception {};

/// The core has run faster than ever before, so another thread was there in the windows that seemed quiet.
/// Whatever was concluded from them has to be found again.
class FalseCalm : public std::exception {};

/// Takes samples in quiet windows: short spans before and after which the core ran at one frequency and
/// showed no sign of another thread. Such a thread holds ways and TLB entries, and every step comes early.
class Observer {
 public:
  Observer(Machine& machine, double budget_ns, std::uint64_t seed);

  [[nodiscard]] Machine& machine() const { return machine_; }
  [[nodiscard]] std::size_t page_bytes() const { return machine_.page_bytes(); }
  std::mt19937_64& random() { return random_; }

  /// Adds a second sign of quiet: `walk` nearly fills the L1d, so it keeps the speed of a hit only while
  /// nothing else uses that cache. Unlike the pace, this exposes a thread that never pauses.
  void set_canary(Walk walk, double hit_cycles);

  /// Repeats `sample`, which returns nanoseconds, until it falls into a quiet window. Returns cycles.
  template <class Sample>
  double quietly(const Sample& sample) {
    for (;;) {
      const double before_ns = wait_for_quiet();
      const double ns = sample();
      if (stayed_quiet(before_ns)) return 2 * ns / (before_ns + last_.cycle_ns);
    }
  }

  /// The cycles for a step of each walk, as its faster samples show them. They take turns, so that a drift
  /// moves all alike.
  std::vector<double> cycles(std::span<const Walk> walks, std::size_t windows);
  double cycles(const Walk& walk, std::size_t windows) { return cycles({&walk, 1}, windows).front(); }
  /// The same for a routine.
  double cycles(const Routine& routine, std::size_t windows);
  /// The least of a few samples, quiet or not, and whatever the time.
  double hasty_cycles(const Walk& walk);
  double hasty_cycles(const Routine& routine);

  /// After FalseCalm: drops the canary and the curves.
  void forget();
  /// Starts a new budget.
  void allow(double budget_ns) { turn_ends_ns_ = budget_ns_ = elapsed_ns() + budget_ns; }
  /// Until the next call, time is up once this share of what is left of the budget has gone.
  void limit_turn(double share);
  [[nodiscard]] bool budget_is_spent() const { return elapsed_ns() > budget_ns_; }
  /// Throws OutOfTime.
  void require_time();
  [[nodiscard]] double elapsed_ns() const { return machine_.now_ns() - start_ns_; }
  /// The typical length of a cycle so far.
  [[nodiscard]] double cycle_ns() const;
  /// The checks for quiet so far.
  struct Checks {
    std::size_t all = 0;
    std::size_t quiet = 0;
  };
  [[nodiscard]] Checks checks() const { return checks_; }
  /// Of the checks since `start`; 1 if there were none.
  [[nodiscard]] double quiet_share(const Checks& start) const;
  [[nodiscard]] double quiet_share() const { return quiet_share({0, 0}); }

  void record(std::string_view curve, std::size_t extent, double cycles);
  /// Of what was recorded more than once, the median.
  [[nodiscard]] std::vector<Curve> curves() const;

 private:
  struct Check {
    double at_ns = 0;
    double cycle_ns = 0;
    bool quiet = false;
  };

  double least_cycles(TimedLoop& trial, std::size_t steps);
  void check();
  double wait_for_quiet();
  bool stayed_quiet(double cycle_before_ns);

  Machine& machine_;
  double start_ns_;
  double budget_ns_;
  double turn_ends_ns_;
  std::mt19937_64 random_;

  Walk canary_walk_;
  std::unique_ptr<TimedLoop> canary_;
  double canary_limit_cycles_ = 0;
  std::array<Pace, 8> recent_{};
  double best_nops_ = 0;
  double trusted_nops_ = 0;  ///< the best pace when the first window was accepted
  Check last_;
  Checks checks_;
  std::vector<double> cycles_ns_;
  std::map<std::string_view, std::map<std::size_t, std::vector<double>>> records_;
};

}  // namespace rib::probe
