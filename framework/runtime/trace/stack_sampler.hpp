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
  /// The protocol and the subject's ledger must outlive it. `warm_ticks` is the timed part of a warm call.
  /// With `awake` every arm keeps the vector units in use while it waits, and otherwise only those without a
  /// treatment do.
  StackSampler(const Protocol& protocol, const detail::Ledger& ledger, double warm_ticks, std::uint64_t seed,
               bool awake);
  StackSampler(const StackSampler&) = delete;
  StackSampler& operator=(const StackSampler&) = delete;
  ~StackSampler() override;

  /// Call it after each ordinary sample, while the ledger still holds that.
  void note_sample(std::size_t arm);

  /// Sets the timer for one call, unless sampling is impossible. Returns whether it did.
  bool set(std::size_t arm);
  /// Whether that has disturbed a call that is short enough to feel it, so that untimed ones must come first.
  [[nodiscard]] bool aims() const { return period_ticks_ == 0; }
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
  [[nodiscard]] Ticks timed_ticks() const;
  [[nodiscard]] std::int64_t ticks_of(double ns) const;

  const Protocol& protocol_;
  const detail::Ledger& ledger_;
  bool awake_;
  std::int64_t period_ticks_ = 0;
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
