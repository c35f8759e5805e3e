#pragma once

#include <algorithm>
#include <bit>

#include "profile/preload/lock_table.hpp"
#include "profile/preload/process.hpp"

namespace rib::profile {

/// One thread's recording. It writes only to memory of its own, so threads neither wait nor share lines.
class Thread {
 public:
  /// The calling thread; null if it cannot record.
  [[gnu::always_inline]] static Thread* current();

  [[gnu::always_inline]] Tally& tally(NameId name) {
    const std::uint32_t index = slot_->tally_of[name];
    return index != 0 ? process.arena->tallies[index] : add_tally(name);
  }

  /// Null if that would take a call.
  [[gnu::always_inline]] Tally* known_tally(NameId name) const {
    const std::uint32_t index = slot_->tally_of[name];
    return index != 0 ? &process.arena->tallies[index] : nullptr;
  }
  /// Whether it is recording, and a lock needs nothing but the timer.
  [[gnu::always_inline]] [[nodiscard]] bool only_times_locks() const {
    return only_times_in_ == *process.number;
  }

  /// Books one of the Costs, which the spans that are open will then include.
  [[gnu::always_inline]] void add_overhead(double ns) { slot_->overhead_ns += ns; }
  [[nodiscard]] double overhead_ns() const { return slot_->overhead_ns; }

  /// Reads the CPU clocks, the counters and then the timer.
  void open(Reading& opening);
  /// Reads them in the opposite order, and gives what has passed since `opening`.
  [[nodiscard]] Reading close(const Reading& opening);
  enum class End { opening, closing };
  /// Asks the kernel for the CPU clocks.
  void read_clocks(End end);

  /// Before a region: gives the thread its buffer, if it has none yet.
  void prepare_samples();
  /// Keeps one region, unless the buffer is full.
  void add_sample(NameId name, Ticks start, const Reading& span);

  /// Notes a lock that this thread holds. The oldest is forgotten if there are too many.
  Held& push_held(const void* lock, NameId name);
  /// Takes out the latest note of this lock.
  bool pop_held(const void* lock, Held& held);
  [[nodiscard]] bool holds_any() const { return held_ > 0; }

  /// The sum of the calls that have returned, by which a call leaves out those that it made itself.
  Reading finished_calls = {};

  /// Spares the release of the mutex that was taken last its search.
  struct LatestMutex {
    const void* address;
    Lock* lock;
    Tally* tally;
  } latest = {};

 private:
  Thread* enter();
  Tally& add_tally(NameId name);
  void check_sampling();

  std::uint32_t process_ = ~0U;
  std::uint32_t only_times_in_ = ~0U;
  std::uint32_t number_ = 0;
  Slot* slot_ = nullptr;
  std::size_t held_ = 0;
  bool entering_ = false;
  bool homeless_ = false;
  bool has_samples_ = false;
  std::uint64_t samples_left_ = 0;
  std::uint32_t counters_ = 0;  ///< how often they were opened; 0 if they cannot be
  Ticks clocks_at_ = 0;         ///< when `cpu_ns_` and `user_ns_` were right
  bool clocks_lag_ = true;
  double cpu_ns_ = 0;
  double user_ns_ = 0;
  double checked_cpu_ns_ = 0;
  double checked_sampled_ns_ = 0;
};

inline constinit thread_local Thread this_thread;

inline Thread* Thread::current() {
  return this_thread.process_ == *process.number ? &this_thread : this_thread.enter();
}

[[gnu::always_inline]] inline double ns_of(Ticks ticks) {
  return static_cast<double>(static_cast<std::int64_t>(ticks)) * process.ns_per_tick;
}

/// Two CPUs' timers may differ a little.
[[gnu::always_inline]] inline Ticks between(Ticks start, Ticks end) { return end > start ? end - start : 0; }

[[gnu::always_inline]] inline void add_to(Histogram& histogram, Ticks duration) {
  // The exponent is the logarithm, and cheaper to take than the highest bit.
  constexpr std::int64_t exponent_of_a_half = 1022;
  const std::int64_t bucket = (std::bit_cast<std::int64_t>(ns_of(duration)) >> 52) - exponent_of_a_half;
  ++histogram[static_cast<std::size_t>(std::clamp<std::int64_t>(bucket, 0, buckets - 1))];
}

[[gnu::always_inline]] inline void add_span(Tally& tally, Ticks duration) {
  ++tally.spans;
  tally.ticks += duration;
  tally.longest = std::max(tally.longest, duration);
  add_to(tally.histogram, duration);
}

void add_span(Tally& tally, const Reading& span);

}  // namespace rib::profile
