// The copy of a process, which makes one call again and again.
//
// All of the program's memory is made read-only. The first write to a private page saves that page, and what
// a call has changed is put back before the next. A write to a shared page, like any system call, ends the
// copy.

#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>

#include "platform/branch_walk.hpp"
#include "watch/agent/agent.hpp"

extern "C" {
std::uint64_t* rib_watch_ticks = nullptr;
}

namespace rib::watch {
namespace {

using Outcome = Capture::Outcome;

constexpr std::uint64_t page = 4096;
constexpr std::uint64_t line = 64;
constexpr std::size_t most_pages = 16384;

struct Region {
  std::uint64_t begin;
  std::uint64_t end;
  int protection;
  bool is_shared;
};

/// All that the copy itself writes. It lies between pages that keep it from merging with the program's
/// memory.
struct Workshop {
  const Frame* frame;
  const void* vectors;
  std::array<std::uint64_t, 3> ticks;
  const std::uint8_t* zeros;
  std::size_t regions;
  std::size_t pages;
  std::size_t lines;
  std::array<std::uint8_t*, most_pages> page_at;
  std::array<std::uint64_t, most_pages> changed;  ///< a bit for each line of a page
  std::array<std::uint32_t, most_pages * page / line> changed_lines;
  std::array<Region, 65536> region;
  std::array<char, 8 << 20> maps;
  alignas(page) std::array<std::array<std::uint8_t, page>, most_pages> saved;
  alignas(page) std::array<std::uint8_t, 64 << 10> signal_stack;
  alignas(page) std::array<std::uint8_t, 64 << 10> stack;
};
Workshop* shop = nullptr;

[[noreturn]] void end(Outcome outcome, std::int64_t detail = 0) {
  Capture& capture = agent.arena->capture;
  capture.outcome = outcome;
  capture.detail = detail;
  capture.copy_ticks = __builtin_ia32_rdtsc() - capture.start_tick;
  capture.state = Capture::done;
  while (true) kernel(SYS_exit_group, 0, 0, 0, 0, 0, agent.arena->filter.key);
}

long must(long result) {
  if (result < 0 && result > -4096) end(Outcome::impossible, -result);
  return result;
}

long protect(std::uint64_t begin, std::uint64_t bytes, int protection) {
  return kernel(SYS_mprotect, begin, bytes, protection, 0, 0, agent.arena->filter.key);
}

/// Returns whether the address is in private memory that the program may write.
bool open_page(std::uint64_t address) {
  const std::span all = std::span(shop->region).first(shop->regions);
  const auto region = std::ranges::upper_bound(all, address, {}, &Region::end);
  if (region == all.end() || region->begin > address) return false;
  if (region->is_shared) end(Outcome::shared_memory);
  if (shop->pages == most_pages) end(Outcome::writes_too_much);
  auto* const start = reinterpret_cast<std::uint8_t*>(address & -page);
  if (protect(address & -page, page, region->protection) != 0) return false;
  std::memcpy(shop->saved[shop->pages].data(), start, page);
  shop->page_at[shop->pages++] = start;
  return true;
}

void on_signal(int signal, siginfo_t* information, void* context) {
  if (signal == SIGSEGV && information->si_code == SEGV_ACCERR &&
      open_page(reinterpret_cast<std::uint64_t>(information->si_addr)))
    return;
  const auto stack =
      static_cast<std::uint64_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP]);
  const auto callers = reinterpret_cast<std::uint64_t>(shop->frame + 1);
  if (stack - callers < (1 << 20) && stack - reinterpret_cast<std::uint64_t>(shop) > sizeof(Workshop))
    end(Outcome::leaves_otherwise);
  if (signal == SIGSYS) end(Outcome::system_call, information->si_syscall);
  end(signal == SIGPROF ? Outcome::never_returns : Outcome::crashes);
}

/// The kernel kills the copy when rib writes to this pipe, or ends.
void tie_to_rib() {
  const long lifeline =
      must(kernel(SYS_openat, AT_FDCWD, agent.arena->lifeline.data(), O_RDONLY | O_NONBLOCK));
  must(kernel(SYS_fcntl, lifeline, F_SETOWN, kernel(SYS_getpid)));
  must(kernel(SYS_fcntl, lifeline, F_SETSIG, SIGKILL));
  must(kernel(SYS_fcntl, lifeline, F_SETFL, O_ASYNC | O_NONBLOCK));
  char byte = 0;
  if (kernel(SYS_read, lifeline, &byte, 1) == 0) end(Outcome::impossible, EPIPE);
}

void catch_signals() {
  const stack_t stack{.ss_sp = shop->signal_stack.data(), .ss_size = shop->signal_stack.size()};
  must(kernel(SYS_sigaltstack, &stack, nullptr));
  const struct {
    void (*handler)(int, siginfo_t*, void*) = on_signal;
    unsigned long flags = SA_SIGINFO | SA_ONSTACK | 0x0400'0000;  // the last says that there is a restorer
    void (*restorer)() = rib_watch_return_from_signal;
    std::uint64_t mask = 0;
  } action;
  std::uint64_t caught = 0;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF}) {
    must(kernel(SYS_rt_sigaction, signal, &action, nullptr, sizeof caught));
    caught |= std::uint64_t{1} << (signal - 1);
  }
  must(kernel(SYS_rt_sigprocmask, SIG_UNBLOCK, &caught, nullptr, sizeof caught));
  const std::int64_t limit_us = agent.arena->capture.limit_us;
  const itimerval limit{.it_value = {limit_us / 1'000'000, limit_us % 1'000'000}};
  must(kernel(SYS_setitimer, ITIMER_PROF, &limit, nullptr));
}

std::uint64_t read_hexadecimal(const char*& text) {
  std::uint64_t number = 0;
  for (; *text != '-' && *text != ' '; ++text)
    number = number * 16 + static_cast<std::uint64_t>(*text <= '9' ? *text - '0' : *text - 'a' + 10);
  ++text;
  return number;
}

/// A line is "BEGIN-END rwxp ...".
void list_writable_regions() {
  const long file = must(kernel(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY));
  char* last = shop->maps.data();
  for (long bytes = 1; bytes > 0; last += bytes)
    bytes = must(kernel(SYS_read, file, last, shop->maps.end() - last));
  if (last == shop->maps.end()) end(Outcome::impossible, E2BIG);
  for (const char* text = shop->maps.data(); text < last;
       text = std::find(text, static_cast<const char*>(last), '\n') + 1) {
    const std::uint64_t begin = read_hexadecimal(text);
    const std::uint64_t after = read_hexadecimal(text);
    const Region region{begin, after, PROT_READ | PROT_WRITE | (text[2] == 'x' ? PROT_EXEC : 0),
                        text[3] == 's'};
    const bool is_ours = begin == reinterpret_cast<std::uint64_t>(shop) ||
                         begin == reinterpret_cast<std::uint64_t>(agent.arena);
    if (text[1] == 'w' && !is_ours) {
      if (shop->regions == shop->region.size()) end(Outcome::impossible, E2BIG);
      shop->region[shop->regions++] = region;
    }
  }
}

void seal() {
  const auto stack = reinterpret_cast<std::uint64_t>(shop->frame);
  const auto thread = reinterpret_cast<std::uint64_t>(__builtin_thread_pointer());
  // The kernel writes to the thread's own record whenever it is scheduled, and would not survive a fault
  // there.
  const std::uint64_t own_begin = (thread & -page) - page;
  const std::uint64_t own_end = own_begin + 3 * page;
  std::uint64_t below = 0;
  for (Region& region : std::span(shop->region).first(shop->regions)) {
    const auto read_only = [&](std::uint64_t begin, std::uint64_t end) {
      if (begin < end) must(protect(begin, end - begin, region.protection & ~PROT_WRITE));
    };
    read_only(region.begin, std::min(region.end, region.is_shared ? region.end : own_begin));
    if (!region.is_shared) read_only(std::max(region.begin, own_end), region.end);
    if (region.begin <= stack && stack < region.end)
      region.begin = std::max(below, region.begin - (8 << 20));  // it may grow
    below = region.end;
  }
  for (std::uint64_t address = own_begin; address < own_end; address += page) open_page(address);

  Filter& filter = agent.arena->filter;
  const sock_fprog program{filter.length, reinterpret_cast<sock_filter*>(filter.instructions.data())};
  must(kernel(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1));
  // Otherwise the kernel may turn on mitigations that slow the call.
  must(kernel(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program));
}

/// Returns whether a line has changed that no earlier call changed.
bool find_changes() {
  const std::size_t known = shop->lines;
  for (std::size_t p = 0; p < shop->pages; ++p) {
    for (std::size_t l = 0; l < page / line; ++l) {
      if ((shop->changed[p] >> l & 1) != 0 ||
          std::memcmp(shop->page_at[p] + l * line, &shop->saved[p][l * line], line) == 0)
        continue;
      shop->changed[p] |= std::uint64_t{1} << l;
      shop->changed_lines[shop->lines++] = static_cast<std::uint32_t>(p * page / line + l);
    }
  }
  return shop->lines > known;
}

void undo() {
  for (const std::uint32_t changed : std::span(shop->changed_lines).first(shop->lines)) {
    const std::size_t p = changed / (page / line);
    const std::size_t at = changed % (page / line) * line;
    std::memcpy(shop->page_at[p] + at, &shop->saved[p][at], line);
  }
}

std::uint64_t call() {
  // What was put back must not still be on its way to the cache.
  asm volatile("mfence" : : : "memory");
  rib_watch_repeat(shop->frame, shop->vectors);
  return shop->ticks[1] - shop->ticks[0];
}

void prepare_trashing() {
  const Trasher& trasher = agent.arena->trasher;
  must(protect(reinterpret_cast<std::uint64_t>(agent.arena + 1), trasher.code_bytes, PROT_READ | PROT_EXEC));
  const long zeros =
      must(kernel(SYS_mmap, nullptr, trasher.pages * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  kernel(SYS_madvise, zeros, trasher.pages * page, MADV_NOHUGEPAGE);
  kernel(SYS_madvise, zeros, trasher.pages * page, MADV_POPULATE_READ);
  shop->zeros = reinterpret_cast<const std::uint8_t*>(zeros);
}

void trash(BranchWalk& branches) {
  const Trasher& trasher = agent.arena->trasher;
  auto* const code = reinterpret_cast<std::uint8_t*>(agent.arena + 1);
  const auto* const links = reinterpret_cast<const volatile Lanes::Link*>(code + trasher.code_bytes);
  reinterpret_cast<void (*)()>(code + trasher.code_entry)();
  for (const std::uint32_t number :
       std::span(reinterpret_cast<const std::uint32_t*>(code + trasher.code_bytes + trasher.data_bytes),
                 trasher.pages)) [[maybe_unused]]
    const std::uint8_t zero = static_cast<const volatile std::uint8_t*>(shop->zeros)[number * page];
  branches.pass();
  trasher.lanes.walk([links](Lanes::Link at) { return links[at]; });
}

void take_warm_calls(Capture& capture) {
  // A predictor may need a thousand calls to learn a long path.
  constexpr std::uint32_t most_calls = 2000;
  const std::uint64_t start = __builtin_ia32_rdtsc();
  const auto is_past = [&](std::uint64_t ms) {
    return __builtin_ia32_rdtsc() - start > ms * agent.arena->ticks_per_ms;
  };
  std::uint32_t calls = 0;
  for (; calls < 4 || (calls < most_calls && !is_past(calls < 16 ? 50 : 5)); undo())
    capture.warm_ticks[calls++ % capture.warm_ticks.size()] = call();
  capture.warm_calls = calls;
}

[[noreturn]] void take_calls() {
  constexpr int learning_calls = 3;
  Capture& capture = agent.arena->capture;
  catch_signals();
  prepare_trashing();
  list_writable_regions();
  seal();
  for (int i = 0; i < learning_calls; ++i, undo()) {
    call();
    find_changes();
  }
  const std::size_t pages = shop->pages;
  take_warm_calls(capture);
  if (find_changes() || shop->pages != pages) end(Outcome::differs);
  BranchWalk branches(agent.arena->trasher.branches, capture.number, false);
  for (std::uint64_t& ticks : capture.lukewarm_ticks) {
    trash(branches);
    ticks = call();
    undo();
  }
  end(Outcome::replayed);
}

}  // namespace

extern "C" void rib_watch_on_exception() { end(Outcome::leaves_otherwise); }

void replay(const Frame& frame, const void* vectors, unsigned cpu) {
  must(kernel(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE));
  tie_to_rib();
  kernel(SYS_prctl, PR_SET_NAME, "rib-replay");
  const rlimit no_core{};
  kernel(SYS_setrlimit, RLIMIT_CORE, &no_core);
  // The core on which the live calls ran has their speed, and their neighbour on its other thread.
  std::array<std::uint64_t, 128> cpus{};
  cpus[cpu / 64 % cpus.size()] = std::uint64_t{1} << cpu % 64;
  kernel(SYS_sched_setaffinity, 0, sizeof cpus, cpus.data());

  const long reserved = must(kernel(SYS_mmap, nullptr, sizeof(Workshop) + 2 * page, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const std::uint64_t place = static_cast<std::uint64_t>(reserved) + page;
  kernel(SYS_madvise, place, sizeof(Workshop), MADV_NOHUGEPAGE);
  must(protect(place, sizeof(Workshop), PROT_READ | PROT_WRITE));
  shop = reinterpret_cast<Workshop*>(place);
  shop->frame = &frame;
  shop->vectors = vectors;
  rib_watch_ticks = shop->ticks.data();
  // Other watched functions cost here what they do in a live call.
  countdowns.fill(1 << 30);
  rib_watch_run_on(shop->stack.end(), take_calls);
}

}  // namespace rib::watch
