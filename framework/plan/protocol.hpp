#pragma once

// What one repeat of a point consists of. The sampler follows it, and the price sums it.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/structure.hpp"
#include "plan/levelling.hpp"

namespace rib {

/// A subject and a treatment: what is timed, what happens before it, and what runs beside it.
struct Arm {
  enum class Before {
    nothing,
    interference,  ///< the interleaved workloads run
    spin,          ///< the core spins for as long as the latest interference took, or for `spin_ns`
  };

  std::string name;
  std::size_t subject = 0;  ///< the index of its stage
  Before before = Before::nothing;
  bool accompanied = false;  ///< the co-runners run beside it
  double spin_ns = 0;
  Levelling levelling = {};  ///< follows what happens before
};

/// Functions take turns as the stages of a pipeline. Two programs run at once, as the kernel schedules them.
enum class Sharing { none, pipeline, one_core, two_cores };

struct Protocol {
  std::vector<Arm> arms;
  /// Repeat n takes the arms in the order `orders[n % orders.size()]`. Each order holds every arm once.
  std::vector<std::vector<std::size_t>> orders;
  /// What a study wants to know of each run. An ordinary experiment has its arms over the baseline.
  std::vector<Contrast> contrasts;
  /// The samples that an arm takes in one turn.
  std::uint64_t block = 1;
  /// Whether each subject has a process of its own, with its own copy of the interferers.
  bool apart = false;
  /// Whether it is a long run: one repeat, in which each arm's one sample is all the calls of as long as
  /// Google Benchmark would run its subject. No arm has a treatment.
  bool is_long = false;
  /// If above 0, the first subject is traced before its samples, for at most this long. Levelling needs that.
  double tracing_ns = 0;
  bool traces_one_call = false;  ///< since its calls are known to be alike
  /// The calls that follow each sample of the first subject, to find where it spends its time. They give no
  /// times. The block must be 1.
  std::uint64_t sampled_calls = 0;
  /// Unless it is `none`, the subjects are one another's interferers. Arm 2n is then subject n among the
  /// others, and arm 2n + 1 is that subject alone.
  Sharing sharing = Sharing::none;
  std::uint64_t batch = 1;  ///< the calls that each stage of a pipeline makes before the next has its turn

  /// The stages that some arm times, in order.
  [[nodiscard]] std::vector<std::size_t> subjects() const;
  [[nodiscard]] std::size_t processes() const { return apart ? subjects().size() : 1; }
  [[nodiscard]] std::size_t process_of(std::size_t subject) const;
};

/// An arm begins with re-warming, unless the turn before it has left its subject warm.
inline bool needs_rewarming(const Arm& previous, const Arm& arm) {
  return previous.subject != arm.subject || previous.before != Arm::Before::nothing ||
         previous.accompanied != arm.accompanied || previous.levelling.depth != Levelling::Depth::none;
}

/// Orders in which each arm takes each place equally often, and follows every other equally often.
std::vector<std::vector<std::size_t>> balanced_orders(std::size_t arms);

/// A treated arm, and a baseline that goes first. It has no idle control, which would double the time.
Protocol paired_protocol(Arm treated);

struct Point;
/// The point's own protocol, or else the one that follows from its stages.
Protocol protocol_of(const Point& point);

}  // namespace rib
