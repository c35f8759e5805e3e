#include "profile/preload/thread.hpp"

#include <unistd.h>

#include <csignal>
#include <ctime>
#include <utility>

#include "profile/clocks.hpp"
#include "profile/preload/counters.hpp"
#include "profile/preload/lock_table.hpp"

namespace rib::profile {
namespace {

/// Takes the writes that have no tally to go to.
Tally discarded;

std::uint32_t process_number() {
  const std::atomic_ref number(*const_cast<std::uint32_t*>(process.number));
  std::uint32_t none = Process::unnumbered;
  if (number == none) number.compare_exchange_strong(none, new_process_number(*process.arena));
  return number;
}

/// Only the process that opened a slot's counters can close them, so the slot is kept for it.
bool is_kept_for_another(const Slot& slot) {
  return process.counters > 0 && slot.pid != getpid() && (kill(slot.pid, 0) == 0 || errno == EPERM);
}

Slot* take_over_slot() {
  Arena& arena = *process.arena;
  for (std::size_t i = std::min<std::size_t>(arena.used_slots, most_threads); i-- > 0;) {
    SlotOwner& owner = arena.owners[i];
    if (!owner.ready) continue;
    const int result = original(Function::pthread_mutex_trylock, &owner.mutex);
    if (result == EOWNERDEAD) pthread_mutex_consistent(&owner.mutex);
    if (result != 0 && result != EOWNERDEAD) continue;
    if (!is_kept_for_another(arena.slots[i])) return &arena.slots[i];
    original(Function::pthread_mutex_unlock, &owner.mutex);
  }
  return nullptr;
}

Slot* take_new_slot() {
  Arena& arena = *process.arena;
  const std::uint32_t index = arena.used_slots++;
  if (index >= most_threads) return nullptr;
  SlotOwner& owner = arena.owners[index];
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  original(Function::pthread_mutex_init, &owner.mutex, &attributes);
  original(Function::pthread_mutex_trylock, &owner.mutex);
  owner.ready = true;
  return &arena.slots[index];
}

/// The first of some new tallies, or 0 if there are no more.
std::uint32_t take_chunk() {
  Arena& arena = *process.arena;
  const std::uint64_t first = arena.used_tallies += tallies_a_chunk;
  if (first >= most_tallies) return 0;
  prefault(&arena.tallies[first], tallies_a_chunk * sizeof(Tally));
  return static_cast<std::uint32_t>(first);
}

}  // namespace

Thread* Thread::enter() {
  if (entering_) return nullptr;  // a call of our own
  attach();
  if (process.arena == nullptr) return nullptr;
  Arena& arena = *process.arena;
  if (homeless_) {
    ++arena.lost_events;
    return nullptr;
  }
  const KeepErrno keep;
  *this = Thread();  // after a fork, it still describes the parent's thread
  entering_ = true;
  slot_ = take_over_slot();
  if (slot_ == nullptr) slot_ = take_new_slot();
  if (slot_ == nullptr) {
    entering_ = false;
    homeless_ = true;
    return enter();
  }
  const std::uint32_t own_process = process_number();
  if (slot_->process == own_process) {
    close_counters(*slot_);
  } else {
    slot_->events = {};
    prefault(slot_, offsetof(Slot, tally_of) + 1024 * sizeof slot_->tally_of[0]);
    if (!process.skips_locks) lock_table.prefault_first_level();
  }
  slot_->process = own_process;
  slot_->pid = getpid();
  number_ = ++arena.threads;
  counters_ = process.counters > 0 && open_counters(*slot_) ? 1 : 0;
  entering_ = false;
  process_ = own_process;
  if (!process.skips_locks && process.skips_calls && !process.lock_counters) only_times_in_ = own_process;
  return this;
}

Tally& Thread::add_tally(NameId name) {
  // Atomic for the sake of a signal handler, which may come for a tally in between.
  std::uint32_t next = slot_->next_tally;
  std::uint32_t index = 0;
  do {
    index = next % tallies_a_chunk != 0 ? next : take_chunk();
    if (index == 0) {
      ++process.arena->lost_events;
      return discarded;
    }
  } while (!slot_->next_tally.compare_exchange_strong(next, index + 1));
  Tally& added = process.arena->tallies[index];
  added.name = name;
  slot_->tally_of[name] = index;
  return added;
}

// On a crowded CPU a thread can fall into step with the kernel's ticks, and be missed by most of them.
void Thread::check_sampling() {
  constexpr double interval_ns = 20e6;
  if (cpu_ns_ - checked_cpu_ns_ < interval_ns) return;
  const double sampled_ns = clock_ns(thread_sampled_clock);
  process.arena->checked_cpu_ns += cpu_ns_ - std::exchange(checked_cpu_ns_, cpu_ns_);
  process.arena->sampled_cpu_ns += sampled_ns - std::exchange(checked_sampled_ns_, sampled_ns);
}

void Thread::read_clocks(End end) {
  // A tick that falls due as a system call returns counts as user time, so that clock is the inner one.
  if (!process.skips_calls && end == End::closing) user_ns_ = clock_ns(thread_user_clock);
  cpu_ns_ = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  if (!process.skips_calls) check_sampling();
  if (!process.skips_calls && end == End::opening) user_ns_ = clock_ns(thread_user_clock);
  add_overhead(process.costs.clock_ns);
  clocks_at_ = tick();
  clocks_lag_ = false;
}

// Reading a CPU clock is a system call, which would bury a short call in kernel time of our own. But in a
// stretch too short for an interrupt, CPU time is wall time and the kernel takes no sample of the mode. So
// the kernel is asked only after a longer one.
void Thread::open(Reading& opening) {
  if (clocks_lag_ || tick() - clocks_at_ > process.uninterrupted_ticks) read_clocks(End::opening);
  if (counters_ != 0 && !read_counters(*slot_, opening.counts)) {
    close_counters(*slot_);
    counters_ = open_counters(*slot_) && read_counters(*slot_, opening.counts) ? counters_ + 1 : 0;
  }
  opening.thread = number_;
  opening.counters = counters_;
  opening.user_ns = user_ns_;
  opening.overhead_ns = overhead_ns();
  const Ticks now = tick();
  clocks_lag_ = now - clocks_at_ > process.uninterrupted_ticks;
  if (!clocks_lag_) cpu_ns_ += ns_of(now - clocks_at_);
  opening.cpu_ns = cpu_ns_;
  opening.ticks = clocks_at_ = now;
}

Reading Thread::close(const Reading& opening) {
  const Ticks now = tick();
  Reading span = {.ticks = between(opening.ticks, now)};
  if (opening.thread != number_) return span;  // it began before a fork, or in a coroutine that has moved
  span.overhead_ns = std::min(overhead_ns() - opening.overhead_ns, ns_of(span.ticks));
  if (opening.counters != 0 && opening.counters == counters_ && read_counters(*slot_, span.counts)) {
    span.counters = counters_;
    for (std::size_t i = 0; i < process.counters; ++i) span.counts[i] -= opening.counts[i];
  }
  if (now - clocks_at_ > process.uninterrupted_ticks) {
    read_clocks(End::closing);
  } else {
    cpu_ns_ += ns_of(now - clocks_at_);
    clocks_at_ = now;
  }
  span.thread = number_;
  // The CPU clock is read outside the timer, so it can show more.
  span.cpu_ns = std::clamp(cpu_ns_ - opening.cpu_ns, 0.0, ns_of(span.ticks));
  span.user_ns = user_ns_ - opening.user_ns;
  return span;
}

void Thread::prepare_samples() {
  if (has_samples_) return;
  has_samples_ = true;
  Arena& arena = *process.arena;
  const std::uint64_t stride = sample_word::counts + process.counters;
  const std::uint64_t words = arena.settings.samples * stride;
  if (slot_->end_sample_word - slot_->next_sample_word < words) {
    // A short thread leaves most of its buffer, and with a little more that is enough for the next.
    const std::uint64_t taken = words + arena.settings.samples / 4 * stride;
    const std::uint64_t first = arena.used_sample_words.fetch_add(taken);
    if (first + taken > most_sample_words) return;
    slot_->next_sample_word = first;
    slot_->end_sample_word = first + taken;
  }
  prefault(arena.sample_words.data() + slot_->next_sample_word, words * sizeof(std::uint64_t));
  samples_left_ = arena.settings.samples;
}

void Thread::add_sample(NameId name, Ticks start, const Reading& span) {
  if (samples_left_ == 0) return;
  --samples_left_;
  std::uint64_t* const words = &process.arena->sample_words[slot_->next_sample_word];
  slot_->next_sample_word += sample_word::counts + process.counters;
  words[sample_word::start] = start;
  words[sample_word::ticks] = span.ticks;
  words[sample_word::cpu_ns] =
      span.thread != 0 ? static_cast<std::uint64_t>(span.cpu_ns) : sample_word::unknown;
  for (std::size_t i = 0; i < process.counters; ++i)
    words[sample_word::counts + i] = span.counters != 0 ? span.counts[i] : sample_word::unknown;
  std::atomic_ref(words[sample_word::owner])
      .store(std::uint64_t{number_} << 32 | name, std::memory_order_release);
}

Held& Thread::push_held(const void* lock, NameId name) {
  Held* const held = slot_->held.data();
  if (held_ == most_held) std::copy(held + 1, held + held_--, held);
  held[held_].lock = lock;
  held[held_].name = name;
  return held[held_++];
}

bool Thread::pop_held(const void* lock, Held& held) {
  Held* const all = slot_->held.data();
  for (std::size_t i = held_; i-- > 0;) {
    if (all[i].lock != lock) continue;
    held = all[i];
    std::copy(all + i + 1, all + held_--, all + i);
    return true;
  }
  return false;
}

void add_span(Tally& tally, const Reading& span) {
  add_span(tally, span.ticks);
  if (span.thread == 0) return;
  ++tally.clocked;
  if (span.ticks > process.uninterrupted_ticks) ++tally.long_spans;
  tally.cpu_ns += span.cpu_ns;
  tally.user_ns += span.user_ns;
  tally.overhead_ns += span.overhead_ns;
  if (span.counters == 0) return;
  ++tally.counted;
  for (std::size_t i = 0; i < process.counters; ++i) tally.counts[i] += span.counts[i];
}

}  // namespace rib::profile
