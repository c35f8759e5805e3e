#include "runtime/trace/stack_sampler.hpp"

#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <random>

#include "plan/rewarming.hpp"
#include "platform/arch/core.hpp"
#include "runtime/trace/arch/interruption.hpp"
#include "runtime/trace/fault_guard.hpp"

namespace rib::trace {
namespace {

/// A longer call is hit after every period. A hit disturbs some microseconds of it, in both arms alike.
constexpr double longest_aimed_ns = 300e3;
constexpr double period_ns = 100e3;
constexpr double margin_ns = 250;
/// A signal that takes longer has been blocked.
constexpr double longest_delay_ns = 500e6;
/// The handler has a stack of its own, since the call may be on a small one.
constexpr std::size_t handler_stack_bytes = 256 * 1024;

StackSampler* present_sampler = nullptr;

/// Programs count their real-time signals from the lowest, and Valgrind and QEMU take the highest.
int timer_signal() { return SIGRTMAX - 4; }

std::int64_t ticks_between(Ticks from, Ticks to) { return static_cast<std::int64_t>(to - from); }

}  // namespace

StackSampler::StackSampler(const Protocol& protocol, const detail::Ledger& ledger, double warm_ticks,
                           double call_ns, std::uint64_t seed, bool awake)
    : protocol_(protocol), ledger_(ledger), awake_(awake), aims_(protocol.arms.size()) {
  std::uint64_t segments = 0;
  for (const detail::Tally& tally : ledger.tallies) segments += tally.segments;
  if (segments > Aim::most_segments ||
      warm_ticks * static_cast<double>(segments) > longest_aimed_ns * ledger.ticks_per_ns)
    period_ticks_ = ticks_of(period_ns);
  warming_ticks_ = ticks_of(Rewarming::blind_ns(call_ns));
  std::mt19937_64 random(seed);
  for (Aim& aim : aims_) {
    aim.first_place = std::uniform_real_distribution()(random);
    aim.segments = aims() ? segments : 1;
  }
  if (!owns_signal(nullptr)) {
    stacks_.hindrance = Hindrance::uses_signal;
    return;
  }
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = timer_signal();
  event._sigev_un._tid = gettid();
  has_timer_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
  if (!has_timer_) {
    stacks_.hindrance = Hindrance::no_timer;
    return;
  }
  present_sampler = this;
  FaultGuard::install();
  const stack_t stack{.ss_sp = memory_.get()->allocate(handler_stack_bytes), .ss_size = handler_stack_bytes};
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(timer_signal(), &action, nullptr);
}

StackSampler::~StackSampler() {
  if (!has_timer_) return;
  repeats_ = false;
  timer_delete(timer_);
  present_sampler = nullptr;
  sigaltstack(&earlier_stack_, nullptr);
}

std::int64_t StackSampler::ticks_of(double ns) const { return std::llround(ns * ledger_.ticks_per_ns); }

Ticks StackSampler::timed_ticks() const {
  Ticks ticks = 0;
  for (const detail::Tally& tally : ledger_.tallies) ticks += tally.ticks;
  return ticks;
}

bool StackSampler::owns_signal(void (*handler)(int, siginfo_t*, void*)) const {
  struct sigaction action {};
  sigset_t blocked;
  return sigaction(timer_signal(), nullptr, &action) == 0 && action.sa_sigaction == handler &&
         pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, timer_signal()) == 0;
}

// For an absolute time, since the system call itself takes an uncertain one.
void StackSampler::set_timer(std::int64_t ticks_from_now) {
  constexpr std::int64_t second_ns = 1'000'000'000;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);  // the first reading may be cold
  clock_gettime(CLOCK_MONOTONIC, &now);
  set_at_ = tick();
  due_ = set_at_ + static_cast<Ticks>(ticks_from_now);
  const std::int64_t ns = now.tv_sec * second_ns + now.tv_nsec +
                          std::llround(static_cast<double>(ticks_from_now) / ledger_.ticks_per_ns);
  const itimerspec when{.it_value = {ns / second_ns, ns % second_ns}};
  is_pending_ = true;
  timer_settime(timer_, TIMER_ABSTIME, &when, nullptr);
}

void StackSampler::stop_timer() {
  repeats_ = false;
  const itimerspec never{};
  timer_settime(timer_, 0, &never, nullptr);
}

// The last reading before the signal tells when the thread was stopped, which the handler cannot.
void StackSampler::wait_for_signal(Ticks until) {
  const Arm& arm = protocol_.arms[arm_];
  const bool pulses = has_vector_pulse() && (awake_ || arm.before == Arm::Before::nothing);
  Ticks seen = 0;
  for (Ticks now = tick(); is_pending_ && now < until; now = tick()) {
    seen = now;
    if (pulses) vector_pulse();
  }
  if (pulses) end_vector_pulses();
  if (!is_pending_ && seen != 0) aims_[arm_].delays.add(ticks_between(due_, seen));
}

void StackSampler::set(std::size_t arm, bool is_timed) {
  if (!is_hindered() && !owns_signal(on_signal)) stacks_.hindrance = Hindrance::uses_signal;
  arm_ = arm;
  is_timed_ = is_timed;
  shot_ = aims() && !is_hindered() ? aims_[arm].next(ticks_of(margin_ns)) : Aim::Shot();
  set_at_ = tick();
  if (shot_.kind == Aim::Shot::Kind::dry) return;
  set_timer(is_timed ? shot_.due + ticks_of(longest_delay_ns) : shot_.due);
}

void StackSampler::begin_call() {
  is_sampled_ = true;
  is_open_ = false;
  segment_ = 0;
  bracketed_ = 0;
  hits_before_call_ = hits_before_segment_ = stacks_.hits.size();
}

void StackSampler::open_segment() {
  settle_segment();
  if (harness_.depth == 0) walk(harness_, false);
  Aim& aim = aims_[arm_];
  const std::size_t segment = segment_++;
  bool is_target = !aims();
  if (!aims() && segment == 0 && !is_timed_) {
    repeats_ = true;
    set_timer(std::llround(aim.place() * static_cast<double>(period_ticks_)));
    aim.count_shot(period_ticks_);
  } else if (aims() && segment <= shot_.segment && segment < Aim::most_segments) {
    const std::int64_t arrival = ticks_between(set_at_, tick());
    aim.arrivals[segment].add(arrival);
    // A segment that is late would be hit more often in its beginning, so that shot is taken again.
    is_target = segment == shot_.segment && shot_.kind == Aim::Shot::Kind::live && arrival <= shot_.opening;
    if (is_target && !is_timed_) aim.count_shot(shot_.window);
    if (is_target) wait_for_signal(set_at_ + static_cast<Ticks>(shot_.opening));
    if (segment == shot_.segment && shot_.kind == Aim::Shot::Kind::blank && !is_timed_)
      wait_for_signal(due_ + static_cast<Ticks>(ticks_of(longest_delay_ns)));
  }
  bracketed_ -= tick();
  takes_hits_.store(is_target, std::memory_order_relaxed);
}

// The meter's own code lies between its readings of the timer and the calls of `read`, and may be cold too. A
// hit there lies outside the time that the meter has added since.
void StackSampler::settle_segment() {
  const Ticks timed = timed_ticks();
  for (Hit& hit : std::span(stacks_.hits).subspan(hits_before_segment_)) {
    if (hit.at - started_ > timed - timed_before_) hit.weight = 0;
  }
  timed_before_ = timed;
  hits_before_segment_ = stacks_.hits.size();
}

void StackSampler::read(Counts& /*counts*/) {
  if (!is_sampled_) return;
  is_open_ = !is_open_;
  if (is_open_) return open_segment();
  takes_hits_.store(false, std::memory_order_relaxed);
  bracketed_ += tick();
  started_ = ledger_.started;
}

void StackSampler::end_call() {
  is_sampled_ = false;
  if (is_timed_) {
    if (is_pending_.exchange(false)) stop_timer();
    settle_segment();
    aims_[arm_].times.add(static_cast<std::int64_t>(timed_ticks()));
    return;
  }
  if (aims()) wait_for_signal(due_ + static_cast<Ticks>(ticks_of(longest_delay_ns)));
  if (aims() && is_pending_) stacks_.hindrance = Hindrance::uses_signal;
  if (!aims() || is_pending_) stop_timer();
  is_pending_ = false;
  settle_segment();
  ++stacks_.calls;

  // A hit costs the call less than a period. The times are those of usual calls, so a rare slow one gives no
  // hits either.
  const auto timed = static_cast<std::int64_t>(timed_ticks());
  const std::span own = std::span(stacks_.hits).subspan(hits_before_call_);
  if (timed > 2 * aims_[arm_].times.high() + std::ssize(own) * ticks_of(period_ns)) {
    for (Hit& hit : own) hit.weight = 0;
  }
  const std::int64_t allowed =
      std::max(timed / 5, static_cast<std::int64_t>(segment_) * ticks_of(period_ns / 10));
  calls_with_own_time_ += std::abs(static_cast<std::int64_t>(bracketed_) - timed) > allowed ? 1U : 0U;
}

void StackSampler::walk(Backtrace& found, bool is_in_handler) {
  struct Walk {
    Backtrace& found;
    std::span<const Frame> harness;
    bool is_in_handler;
  } state{found, std::span(harness_.frames).first(harness_.depth), is_in_handler};
  const auto step = [](_Unwind_Context* context, void* given) {
    Walk& walk = *static_cast<Walk*>(given);
    int was_interrupted = 0;
    const Frame frame{_Unwind_GetIPInfo(context, &was_interrupted), _Unwind_GetCFA(context)};
    walk.is_in_handler &= was_interrupted == 0;
    if (walk.is_in_handler) return _URC_NO_REASON;
    if (frame.address == 0 || walk.found.depth == walk.found.frames.size() ||
        std::ranges::count(walk.harness, frame) > 0)
      return _URC_END_OF_STACK;
    walk.found.frames[walk.found.depth++] = frame;
    return _URC_NO_REASON;
  };
  found.depth = 0;
  // While an exception is being caught, or in assembly with wrong tables, the walk may go astray.
  FaultGuard::fault_in([&] { _Unwind_Backtrace(step, &state); });
}

void StackSampler::take_hit(const ucontext_t& context, Ticks now) {
  const Interruption interruption = interruption_of(context);
  if (interruption.has_ended_a_wait && !aims()) stacks_.hindrance = Hindrance::ends_waits;
  walk(found_, true);
  // A signal waits for the end of a system call, and then stands for that time too.
  const double late = interruption.was_in_kernel && !aims()
                          ? static_cast<double>(ticks_between(due_, now)) / static_cast<double>(period_ticks_)
                          : 0;
  const std::size_t depth = std::max<std::size_t>(found_.depth, 1);
  stacks_.hits.push_back({1 + late, now, static_cast<std::uint32_t>(stacks_.addresses.size()),
                          static_cast<std::uint32_t>(depth), static_cast<std::uint32_t>(arm_),
                          static_cast<std::uint32_t>(ledger_.phase), interruption.was_in_kernel});
  stacks_.addresses.push_back(interruption.address);
  for (const Frame& caller : std::span(found_.frames).subspan(1, depth - 1))
    stacks_.addresses.push_back(caller.address - 1);
}

void StackSampler::on_signal(int /*signal*/, siginfo_t* /*information*/, void* context) {
  const Ticks now = tick();
  StackSampler* const sampler = present_sampler;
  if (sampler == nullptr) return;
  const int callers_errno = errno;
  sampler->is_pending_ = false;
  if (sampler->takes_hits_) sampler->take_hit(*static_cast<const ucontext_t*>(context), now);
  // From now, so that the call gets a whole period however long the backtrace took.
  if (sampler->repeats_) sampler->set_timer(sampler->period_ticks_);
  errno = callers_errno;
}

std::string StackSampler::report() {
  if (stacks_.hindrance == Hindrance::none && 2 * calls_with_own_time_ > stacks_.calls)
    stacks_.hindrance = Hindrance::own_time;
  std::erase_if(stacks_.hits, [](const Hit& hit) { return hit.weight == 0; });
  for (Hit& hit : stacks_.hits) hit.weight /= aims_[hit.arm].hits_per_tick * ledger_.ticks_per_ns;
  for (const std::uint64_t address : stacks_.addresses) {
    if (!stacks_.functions.contains(address)) stacks_.functions[address] = function_at(address);
  }
  stacks_.files = loaded_files();
  return encode(stacks_);
}

}  // namespace rib::trace
