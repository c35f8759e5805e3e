#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <rib/detail/ledger.hpp>
#include <string>
#include <vector>

#include "plan/protocol.hpp"
#include "runtime/trace/aim.hpp"
#include "runtime/trace/own_memory.hpp"
#include "runtime/trace/stacks.hpp"

namespace rib::trace {

/// Finds where calls spend their time, by a timer's signal that takes a backtrace. A meter that is given it
/// in place of counters tells it where the segments begin and end. A short call gets one aimed shot, and a
/// long one a hit after every period. Only one may exist at a time.
class StackSampler : public detail::Counters {
 public:
  /// The protocol and the subject's ledger must outlive it. `warm_ticks` is the timed part of a warm call,
  /// and `call_ns` all of it. With `awake` every arm keeps the vector units in use while it waits, and
  /// otherwise only those without a treatment do.
  StackSampler(const Protocol& protocol, const detail::Ledger& ledger, double warm_ticks, double call_ns,
               std::uint64_t seed, bool awake);
  StackSampler(const StackSampler&) = delete;
  StackSampler& operator=(const StackSampler&) = delete;
  ~StackSampler() override;

  /// Sets the timer for one call, unless sampling is impossible. One that `is_timed` goes through the same
  /// steps but is not hit, and so shows how long such calls take.
  void set(std::size_t arm, bool is_timed);
  /// Setting a timer may cost a guest all that its branch predictor has learnt, so untimed calls must follow
  /// until this tick.
  [[nodiscard]] Ticks warm_at() const { return set_at_ + static_cast<Ticks>(warming_ticks_); }
  [[nodiscard]] bool is_hindered() const { return stacks_.hindrance != Hindrance::none; }
  /// The sampled call lies between these two.
  void begin_call();
  void end_call();

  void read(Counts& counts) override;

  /// Encoded. It uses malloc.
  [[nodiscard]] std::string report();

 private:
  struct Frame {
    std::uint64_t address = 0;
    std::uint64_t stack = 0;

    bool operator==(const Frame&) const = default;
  };
  struct Backtrace {
    std::array<Frame, 256> frames;
    std::size_t depth = 0;
  };

  static void on_signal(int signal, siginfo_t* information, void* context);
  void take_hit(const ucontext_t& context, Ticks now);
  void walk(Backtrace& found, bool is_in_handler);
  [[nodiscard]] bool owns_signal(void (*handler)(int, siginfo_t*, void*)) const;
  void set_timer(std::int64_t ticks_from_now);
  void stop_timer();
  void wait_for_signal(Ticks until);
  void open_segment();
  void settle_segment();
  [[nodiscard]] bool aims() const { return period_ticks_ == 0; }
  [[nodiscard]] Ticks timed_ticks() const;
  [[nodiscard]] std::int64_t ticks_of(double ns) const;

  const Protocol& protocol_;
  const detail::Ledger& ledger_;
  bool awake_;
  std::int64_t period_ticks_ = 0;
  std::int64_t warming_ticks_ = 0;
  timer_t timer_{};
  bool has_timer_ = false;
  stack_t earlier_stack_{};
  OwnMemory memory_;
  Stacks stacks_{memory_.get()};
  std::vector<Aim> aims_;  ///< by arm
  Backtrace harness_;      ///< the frames around a segment, at which a hit's backtrace ends
  Backtrace found_;
  std::uint64_t calls_with_own_time_ = 0;

  // The present call.
  std::size_t arm_ = 0;
  Aim::Shot shot_;
  Ticks set_at_ = 0;
  Ticks due_ = 0;
  bool is_timed_ = false;
  bool is_sampled_ = false;
  bool is_open_ = false;
  std::size_t segment_ = 0;
  std::size_t hits_before_call_ = 0;
  Ticks bracketed_ = 0;  ///< by its own readings, which lie just outside the meter's
  // Its latest segment.
  Ticks started_ = 0;
  Ticks timed_before_ = 0;
  std::size_t hits_before_segment_ = 0;
  // Shared with the handler.
  std::atomic<bool> is_pending_ = false;
  std::atomic<bool> takes_hits_ = false;
  std::atomic<bool> repeats_ = false;
};

}  // namespace rib::trace
