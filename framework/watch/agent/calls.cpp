// What happens at the entry and the return of a call that a hook has chosen. This file is compiled to use no
// vector register, and calls nothing that might, since those hold the function's arguments.

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "watch/agent/agent.hpp"

namespace {
constexpr std::uint64_t thunks = 2048;
constexpr std::uint64_t thunk_bytes = 64;
}  // namespace

extern "C" {
std::array<std::atomic<std::uint64_t>, thunks> rib_watch_returns;
}

namespace rib::watch {

constinit thread_local std::array<std::int32_t, most_functions> countdowns{};

namespace {

/// A timed call that has not returned. One that was left by an exception stays until its place is needed.
struct OpenCall {
  std::uint64_t stack;
  std::uint64_t start;
  std::uint64_t gap_ticks;
  std::uint32_t function;
  std::uint32_t captures;  ///< how many had been taken by then
};

struct Thread {
  bool is_busy;  ///< a signal handler may call a watched function
  std::uint32_t random;
  std::int64_t faults;
  std::uint32_t recent_faults;  ///< rises with each stretch that had some, and decays
  std::array<OpenCall, 4> open;
  std::array<std::uint16_t, most_functions> periods;
  std::array<std::uint8_t, most_functions> before_capture;
  std::array<std::uint64_t, most_functions> last_looks;
};
constinit thread_local Thread thread{};

alignas(64) std::array<std::uint8_t, 4096> saved_vectors;

std::uint64_t now() { return __builtin_ia32_rdtsc(); }

std::uint32_t random_below(std::uint32_t limit) {
  thread.random = thread.random * 1664525 + 1013904223;
  return static_cast<std::uint32_t>(std::uint64_t{thread.random} * limit >> 32);
}

std::int64_t faults_so_far() {
  std::array<std::int64_t, sizeof(rusage) / 8> usage;  // NOLINT: the kernel fills it in
  kernel(SYS_getrusage, RUSAGE_THREAD, usage.data());
  return usage[offsetof(rusage, ru_minflt) / 8];
}

/// Whether the thread has met a page fault since this was last asked.
bool has_faulted() {
  const std::int64_t before = thread.faults;
  thread.faults = faults_so_far();
  if (thread.faults != before && thread.recent_faults < 256) thread.recent_faults += 16;
  return thread.faults != before;
}

void introduce_process() {
  if (agent.own->id.load(std::memory_order_relaxed) != 0) return;
  const auto id = static_cast<int>(kernel(SYS_getpid));
  if (agent.own->id.exchange(id) != 0) return;
  timespec used;  // NOLINT: the kernel fills it in
  kernel(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
  Caller& caller = agent.arena->callers[agent.arena->used_callers++ % most_processes];
  caller.cpu_ns = used.tv_sec * 1'000'000'000 + used.tv_nsec;
  caller.id = id;
}

void collect_copy(int options) {
  const int copy = agent.own->copy.load(std::memory_order_relaxed);
  if (copy <= 0) return;
  long result = 0;
  while ((result = kernel(SYS_wait4, copy, nullptr, static_cast<int>(__WCLONE) | options, nullptr)) ==
         -EINTR) {
  }
  if (result != 0) agent.own->copy = 0;
}

/// The calls that the hook has let pass are counted a period at a time.
std::uint64_t count_calls(std::uint32_t function) {
  const auto passed = static_cast<std::uint64_t>(thread.periods[function] - countdowns[function]);
  agent.arena->functions[function].calls.fetch_add(passed, std::memory_order_relaxed);
  thread.periods[function] = 0;
  countdowns[function] = 0;
  return passed;
}

/// The first call after rib has asked would often be the one after a pause, so a few more go by.
bool is_chosen_for_capture(std::uint32_t function) {
  Capture& capture = agent.arena->capture;
  if (capture.state.load(std::memory_order_relaxed) != Capture::wanted ||
      !agent.arena->functions[function].wants_capture)
    return false;
  std::uint8_t& left = thread.before_capture[function];
  if (left == 0) left = static_cast<std::uint8_t>(2 + random_below(4));
  if (--left > 0 || agent.own->copy != 0 || kernel(SYS_getpid) != agent.own->id)
    return false;  // the last is vfork's child
  Capture::State wanted = Capture::wanted;
  return capture.state.compare_exchange_strong(wanted, Capture::taken);
}

// The copy sends no signal when it ends, and no ordinary wait sees it. It shares our descriptors until it has
// dropped them, so that one which the program closes meanwhile is closed.
void capture(const Frame& frame, std::uint32_t function) {
  Capture& capture = agent.arena->capture;
  capture.function = function;
  ++capture.number;
  const std::uint64_t start = capture.start_tick = now();
  const std::uint64_t all = ~std::uint64_t{0};
  std::uint64_t mask = 0;
  unsigned cpu = 0;
  kernel(SYS_getcpu, &cpu);
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
  agent.own->has_forked = true;
  const long copy = kernel(SYS_clone, CLONE_FILES);
  if (copy == 0) {
    asm volatile("xsave %0" : "+m"(saved_vectors) : "a"(0xe7), "d"(0));
    replay(frame, saved_vectors.data(), cpu);
  }
  if (copy > 0) agent.own->copy = static_cast<int>(copy);
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  capture.pause_ticks = now() - start;
  if (copy > 0) return;
  capture.outcome = Capture::Outcome::impossible;
  capture.detail = -copy;
  capture.state = Capture::done;
}

/// Null if there are too many callers.
const void* thunk_for(std::uint64_t return_address) {
  constexpr std::uint64_t most_tries = 64;
  for (std::uint64_t tried = 0, at = return_address * 0x9e37'79b9'7f4a'7c15 >> 40; tried < most_tries;
       ++tried, ++at) {
    std::atomic<std::uint64_t>& entry = rib_watch_returns[at % thunks];
    std::uint64_t known = entry.load(std::memory_order_relaxed);
    if (known == 0 && entry.compare_exchange_strong(known, return_address)) known = return_address;
    if (known == return_address) return rib_watch_thunks + at % thunks * thunk_bytes;
  }
  return nullptr;
}

/// Timing a call would slow the one that it is part of, unless that is very long. Null if it would.
OpenCall* place_for(std::uint64_t stack, std::uint64_t tick) {
  OpenCall* place = thread.open.data();
  for (OpenCall& other : thread.open) {
    if (other.stack > stack && tick - other.start < 10 * agent.arena->ticks_per_ms) return nullptr;
    if (other.stack == stack || (place->stack != stack && other.stack < place->stack)) place = &other;
  }
  return place;
}

void look_at(Frame& frame, std::uint32_t function) {
  Arena& arena = *agent.arena;
  const std::uint64_t tick = now();
  const std::uint64_t passed = count_calls(function);
  const std::uint64_t last = thread.last_looks[function];
  thread.last_looks[function] = tick;
  if (is_over()) {
    Site& site = agent.sites[function];
    if (site.is_hooked.exchange(false)) write_code(site.entry, arena.functions[function].prologue.replaced);
    countdowns[function] = 1 << 30;
    collect_copy(0);
    return;
  }
  introduce_process();
  // A random period cannot fall into step with the program.
  const std::uint32_t period = arena.functions[function].period.load(std::memory_order_relaxed);
  countdowns[function] = thread.periods[function] =
      static_cast<std::uint16_t>(1 + (period > 1 ? random_below(2 * period - 1) : 0));
  if (arena.capture.state.load(std::memory_order_relaxed) == Capture::taken) return;
  collect_copy(WNOHANG);
  if (is_chosen_for_capture(function)) return capture(frame, function);

  // Some calls go untimed, so that the watched functions which they call get their turn.
  if (arena.used_functions.load(std::memory_order_relaxed) > 1 && random_below(3) == 0) return;
  if (frame.return_address - reinterpret_cast<std::uint64_t>(rib_watch_thunks) < thunks * thunk_bytes) return;
  const auto stack = reinterpret_cast<std::uint64_t>(&frame + 1);
  OpenCall* const call = place_for(stack, tick);
  frame.thunk = call != nullptr ? thunk_for(frame.return_address) : nullptr;
  if (frame.thunk == nullptr) return;
  call->stack = stack;
  call->start = tick;
  call->gap_ticks = last != 0 ? (tick - last) / passed : 0;
  call->function = function;
  call->captures = arena.capture.number.load(std::memory_order_relaxed);
  frame.start = &call->start;
  // A fork makes the program fault at its next write to every page, however much later that comes. A system
  // call just before the call would cool it, so the faults are counted since the last return. But where the
  // program often has some in between, that would leave out the very calls that follow other work.
  if (thread.recent_faults > 0) --thread.recent_faults;
  if (thread.recent_faults > 32 || !agent.own->has_forked.load(std::memory_order_relaxed)) has_faulted();
}

void record(const OpenCall& call, std::uint64_t ticks) {
  Arena& arena = *agent.arena;
  const bool is_brief = ticks < 100 * arena.ticks_per_ms;  // a longer call hardly feels a capture
  const std::uint64_t fault = has_faulted() && is_brief ? LiveCall::met_a_fault : 0;
  if (is_brief && (call.captures != arena.capture.number || arena.capture.state == Capture::taken)) return;
  LiveCall& entry = arena.ring[arena.next_call.fetch_add(1, std::memory_order_relaxed) % ring_entries];
  entry.gap_ticks.store(call.gap_ticks, std::memory_order_relaxed);
  entry.ticks_and_function.store((ticks + 1) << LiveCall::ticks_shift | fault | call.function,
                                 std::memory_order_release);
}

void set_busy(bool is_busy) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.is_busy = is_busy;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

bool is_over() {
  const Arena& arena = *agent.arena;
  const bool is_late = static_cast<std::int64_t>(now() - arena.heartbeat.load(std::memory_order_relaxed)) >
                       static_cast<std::int64_t>(500 * arena.ticks_per_ms);
  return arena.is_over.load(std::memory_order_relaxed) ||
         (is_late && kernel(SYS_kill, arena.supervisor, 0) == -ESRCH);
}

// One thread at a time, or one would take away the permission that another has just given.
int write_code(std::uint8_t* address, const std::array<std::uint8_t, 5>& bytes) {
  constexpr std::uint64_t page = 4096;
  while (agent.own->writes_code.exchange(true)) kernel(SYS_sched_yield);
  // The eight bytes lie in one cache line if they can, so that no thread fetches half of the change.
  const std::uint64_t into_line = reinterpret_cast<std::uint64_t>(address) % 64;
  const std::uint64_t before = into_line > 56 && into_line < 60 ? into_line - 56 : 0;
  auto* const word = reinterpret_cast<std::uint64_t*>(address - before);
  const std::uint64_t first = reinterpret_cast<std::uint64_t>(word) & -page;
  const std::uint64_t length = reinterpret_cast<std::uint64_t>(word + 1) - first;
  const long refusal = kernel(SYS_mprotect, first, length, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (refusal == 0) {
    std::uint64_t value = 0;
    asm volatile("mov (%1), %0" : "=r"(value) : "r"(word) : "memory");
    for (std::uint64_t i = 0; i < bytes.size(); ++i)
      value = (value & ~(std::uint64_t{0xff} << 8 * (before + i))) | std::uint64_t{bytes[i]}
                                                                         << 8 * (before + i);
    asm volatile("mov %0, (%1)" : : "r"(value), "r"(word) : "memory");
    kernel(SYS_mprotect, first, length, PROT_READ | PROT_EXEC);
  }
  agent.own->writes_code = false;
  return static_cast<int>(-refusal);
}

void collect_copy() { collect_copy(0); }

void count_last_calls() {
  for (std::uint32_t function = 0; function < agent.arena->used_functions && !is_over(); ++function)
    count_calls(function);
}

extern "C" void rib_watch_on_entry(Frame* frame) {
  const auto function = static_cast<std::uint32_t>(frame->target);
  frame->target = reinterpret_cast<std::uint64_t>(agent.sites[function].moved);
  if (thread.is_busy) return;
  set_busy(true);
  look_at(*frame, function);
  set_busy(false);
}

/// `top` holds an address in the thunk, two registers, and room for the return address.
extern "C" void rib_watch_on_return(std::uint64_t end, std::uint64_t* top) {
  top[3] = rib_watch_returns[(top[0] - reinterpret_cast<std::uint64_t>(rib_watch_thunks)) / thunk_bytes];
  if (thread.is_busy) return;
  set_busy(true);
  for (OpenCall& call : thread.open) {
    if (call.stack != reinterpret_cast<std::uint64_t>(top + 4)) continue;
    call.stack = 0;
    if (end > call.start) record(call, end - call.start);
  }
  set_busy(false);
}

}  // namespace rib::watch
