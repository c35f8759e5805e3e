#include "watch/watcher.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <ctime>

#include "platform/timer.hpp"
#include "stats/looks.hpp"
#include "watch/prologue.hpp"

namespace rib::watch {
namespace {

/// Timing one call in this long costs the program well under 1%.
constexpr double timing_gap_ns = 50e3;
/// A capture is ranked among the live calls before it, and needs at least the fewer.
constexpr std::size_t fewest_recent = 20;
constexpr std::size_t most_recent = 100;
/// Of the time, for each function that needs captures, once the first few have been taken.
constexpr double capturing_share = 0.05;
/// A function that has not been called for so long does not hold up the answer.
constexpr double silence_ns = 2e9;

double clock_now_ns() { return static_cast<double>(monotonic_ns()); }

std::string reason_for(const Capture& capture) {
  using Outcome = Capture::Outcome;
  switch (capture.outcome) {
    case Outcome::system_call:
      return name_of_call(capture.detail) == "futex"
                 ? "it waits for a lock, or wakes another thread"
                 : fmt::format("it needs the kernel, for {}", name_of_call(capture.detail));
    case Outcome::shared_memory:
      return "it writes to memory that is shared with a file or another process";
    case Outcome::never_returns:
      return "it waits for another thread, or does not return";
    case Outcome::leaves_otherwise:
      return "it is left by an exception or a longjmp";
    case Outcome::differs:
      return "it does not repeat, since it writes to other memory each time";
    case Outcome::writes_too_much:
      return "it writes to over 64 MiB";
    case Outcome::impossible:
      return fmt::format("no safe copy of the program could be made ({})",
                         std::strerror(static_cast<int>(capture.detail)));
    default:
      return "it crashes in a copy of the program";
  }
}

}  // namespace

Watcher::Watcher(const SharedArena& arena, Names& names, Effort effort, double ticks_per_ns)
    : arena_(arena),
      names_(names),
      effort_(effort),
      ticks_per_ns_(ticks_per_ns),
      seen_{.step_ns = measure_step_ticks() / ticks_per_ns},
      start_ns_(clock_now_ns()),
      last_step_ns_(start_ns_) {}

void Watcher::answer_files() {
  for (std::uint32_t i = 0; i < std::min(arena_->used_files.load(), most_files); ++i) {
    File& file = arena_->files.at(i);
    if (file.state != File::asked) continue;
    file.path.back() = '\0';
    file.same_as = files_.try_emplace(file.identity, i).first->second;
    for (Match& match : file.same_as == i ? names_.matches_in(file.path.data()) : std::vector<Match>()) {
      if (seen_.functions.size() == most_functions) {
        ++seen_.left_out;
        continue;
      }
      Function& function = arena_->functions.at(seen_.functions.size());
      function.file = i;
      function.prologue = match.prologue;
      seen_.functions.push_back({std::move(match)});
    }
    progress_.resize(seen_.functions.size());
    arena_->used_functions = static_cast<std::uint32_t>(seen_.functions.size());
    file.state = File::answered;
    syscall(SYS_futex, &file.state, FUTEX_WAKE, INT_MAX);
  }
}

// The period follows the rate slowly. One that followed the last gap would favour the calls after a pause.
void Watcher::count_calls(double now_ns) {
  constexpr double longest_period = 256;
  const double elapsed_ns = now_ns - std::exchange(last_step_ns_, now_ns);
  const auto active = static_cast<double>(std::ranges::count_if(
      progress_, [&](const Progress& one) { return one.last_call_ns > now_ns - silence_ns; }));
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    Function& function = arena_->functions.at(i);
    Watched& one = seen_.functions[i];
    Progress& progress = progress_[i];
    const std::uint64_t calls = function.calls;
    const auto more = static_cast<double>(calls - std::exchange(one.calls, calls));
    if (more > 0 && progress.first_call_ns == 0) progress.first_call_ns = now_ns;
    if (more > 0) progress.last_call_ns = now_ns;
    progress.rate += (more / elapsed_ns - progress.rate) * std::min(elapsed_ns / 100e6, 1.0);
    function.period = static_cast<std::uint32_t>(
        std::clamp(progress.rate * timing_gap_ns * std::sqrt(active), 1.0, longest_period));
    if (const int error = function.hook_error; error != 0 && calls == 0)
      one.match.refusal = error == ESTALE
                              ? "its code in memory is not that of its file"
                              : fmt::format("its code could not be changed ({})", std::strerror(error));
  }
}

void Watcher::keep(std::size_t function, double ns, double gap_ns) {
  constexpr std::size_t most_kept = 1 << 15;
  Watched& one = seen_.functions[function];
  Progress& progress = progress_[function];
  progress.recent_ns.push_back(ns);
  if (progress.recent_ns.size() > most_recent) progress.recent_ns.pop_front();
  progress.last_timed_ns = last_step_ns_;
  if (++progress.timed >= fewest_recent && !progress.is_settled) {
    one.mostly_faults = 2 * progress.own_faults > progress.timed;
    // A program that is starting touches its memory for the first time, so then the count begins again.
    constexpr double starting_ns = 500e6;
    progress.is_settled = one.mostly_faults && last_step_ns_ > progress.first_call_ns + starting_ns;
    if (one.mostly_faults && !progress.is_settled) {
      progress.timed = progress.own_faults = 0;
      progress.recent_ns.clear();
    }
  }
  if (progress.timed % progress.stride != 0) return;
  one.live_ns.push_back(ns);
  if (gap_ns > 0) one.gaps_ns.push_back(gap_ns);
  if (one.live_ns.size() < most_kept) return;
  progress.stride *= 2;
  for (std::vector<double>* const values : {&one.live_ns, &one.gaps_ns})
    std::erase_if(*values, [place = 0](double) mutable { return ++place % 2 == 0; });
}

void Watcher::take_timed_calls() {
  // Before a period has caught up with a burst, every call is timed, and those would outweigh the rest.
  constexpr std::uint64_t most_at_once = 1024;
  const std::uint64_t end = arena_->next_call;
  taken_calls_ = std::max(taken_calls_, end - std::min(end, ring_entries));
  const std::uint64_t stride = 1 + (end - taken_calls_) / most_at_once;
  for (; taken_calls_ < end; ++taken_calls_) {
    LiveCall& entry = arena_->ring.at(taken_calls_ % ring_entries);
    const std::uint64_t word = entry.ticks_and_function.exchange(0);
    const std::size_t function = word & 0xff;
    if (word == 0 || function >= progress_.size()) continue;
    const double ns = static_cast<double>((word >> LiveCall::ticks_shift) - 1) / ticks_per_ns_;
    const bool met_a_fault = (word & LiveCall::met_a_fault) != 0;
    // Before the first capture, every fault is the function's own. So they stay while it has little else.
    const bool is_own = arena_->capture.number == 0 || seen_.functions[function].mostly_faults;
    if (met_a_fault && is_own) ++progress_[function].own_faults;
    if (met_a_fault && !is_own) {
      std::deque<double>& faulted_ns = progress_[function].faulted_ns;
      faulted_ns.push_back(ns);
      if (faulted_ns.size() > most_at_once) faulted_ns.pop_front();
    } else if (progress_[function].timed < most_at_once || progress_[function].arrived++ % stride == 0) {
      keep(function, ns, static_cast<double>(entry.gap_ticks) / ticks_per_ns_);
    }
  }
}

void Watcher::read_cpu_times() {
  for (const Caller& caller :
       std::span(arena_->callers).first(std::min(arena_->used_callers.load(), most_processes))) {
    clockid_t clock{};
    timespec used{};
    const int id = caller.id;
    if (id == 0) continue;
    auto& [first_ns, last_ns] = cpu_ns_.try_emplace(id, caller.cpu_ns, caller.cpu_ns).first->second;
    if (clock_getcpuclockid(id, &clock) == 0 && clock_gettime(clock, &used) == 0)
      last_ns = std::max(last_ns, 1e9 * static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec));
  }
}

double Watcher::used_cpu_ns() const {
  double used_ns = 0;
  for (const auto& [id, times] : cpu_ns_) used_ns += times.second - times.first;
  return used_ns;
}

bool Watcher::needs_captures(const Watched& one) const {
  const std::size_t replays = one.replays.size();
  if (effort_.captures) return replays + one.failed_captures() < *effort_.captures;
  if (one.failed_captures() >= 3 && 3 * one.failed_captures() > replays + 2) return false;
  std::size_t look = 0;
  while (runs_at_look(look) < replays) ++look;
  if (runs_at_look(look) != replays) return true;
  // The first look must be sharp, and later ones are content with less.
  constexpr std::array widths = {1.1, 1.6, 1.6, 2.0, 2.0};
  const Estimate slowdown = one.slowdown(seen_.step_ns);
  return look < widths.size() && !(slowdown.high <= widths.at(look) * slowdown.low);
}

void Watcher::take_capture() {
  const Capture& capture = arena_->capture;
  const std::size_t function = std::min<std::size_t>(capture.function, progress_.size() - 1);
  Watched& one = seen_.functions[function];
  Progress& progress = progress_[function];
  one.longest_pause_ns =
      std::fmax(one.longest_pause_ns, static_cast<double>(capture.pause_ticks) / ticks_per_ns_);
  if (capture.state != Capture::done || capture.outcome != Capture::Outcome::replayed) {
    ++one.failures[capture.state == Capture::done ? reason_for(capture)
                                                  : "it crashes in a copy of the program"];
  } else if (!progress.recent_ns.empty()) {
    std::vector<double> warm_ns;
    const std::size_t room = capture.warm_ticks.size();
    for (std::size_t i = capture.warm_calls - std::min<std::size_t>(capture.warm_calls / 2, room);
         i < capture.warm_calls; ++i)
      warm_ns.push_back(static_cast<double>(capture.warm_ticks.at(i % room)) / ticks_per_ns_);
    const double lukewarm_ticks = median({capture.lukewarm_ticks.begin(), capture.lukewarm_ticks.end()});
    one.replays.push_back({middle_mean(warm_ns),
                           lukewarm_ticks / ticks_per_ns_,
                           {progress.recent_ns.begin(), progress.recent_ns.end()}});
    progress.recent_ns.clear();
  }
  progress.is_settled = one.mostly_faults || !needs_captures(one);
}

// Early captures follow one another closely, so that a short program has some.
void Watcher::follow_capture(double now_ns) {
  Capture& capture = arena_->capture;
  if (capture.state == Capture::idle || capture.state == Capture::wanted) return ask_for_capture(now_ns);
  if (capture_began_ns_ == 0) capture_began_ns_ = now_ns;
  // The limit is of CPU time, of which a busy machine gives the copy less.
  const bool is_lost = now_ns - capture_began_ns_ > 4e3 * static_cast<double>(capture.limit_us);
  if (capture.state == Capture::taken && !is_lost) return;
  if (is_lost) arena_.kill_copies();
  take_capture();
  const double cost_ns = static_cast<double>(capture.copy_ticks) / ticks_per_ns_;
  const double needy = std::clamp(
      static_cast<double>(std::ranges::count_if(
          progress_,
          [&](const Progress& one) { return !one.is_settled && one.last_call_ns > now_ns - silence_ns; })),
      1.0, 20.0);
  // A program that mostly waits has time to spare.
  const double share = std::max(needy * capturing_share, 0.5 - used_cpu_ns() / (now_ns - start_ns_));
  longest_rest_ns_ = std::min(std::exp2(1 / needy) * longest_rest_ns_, 1e12);
  next_capture_ns_ = now_ns + (effort_.captures ? 0 : std::min(cost_ns / share, longest_rest_ns_));
  capture_began_ns_ = 0;
  capture.state = Capture::idle;
}

void Watcher::ask_for_capture(double now_ns) {
  if (now_ns < next_capture_ns_) return;
  const auto is_ready = [&](std::size_t i) {
    const Progress& one = progress_[i];
    const bool is_rare = one.rate * 1e9 < fewest_recent && now_ns > one.first_call_ns + 1e9;
    return !one.is_settled && one.last_call_ns > now_ns - silence_ns &&
           one.recent_ns.size() >= (is_rare ? 3 : fewest_recent);
  };
  const auto captures = [&](std::size_t i) {
    return seen_.functions[i].replays.size() + seen_.functions[i].failed_captures();
  };
  // Those with the fewest captures go first, unless they keep the others waiting.
  std::size_t fewest = SIZE_MAX;
  double longest_ns = 0;
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    if (!is_ready(i)) continue;
    fewest = std::min(fewest, captures(i));
    longest_ns = std::max(longest_ns, std::ranges::max(progress_[i].recent_ns));
  }
  const bool takes_any = now_ns > next_capture_ns_ + 200e6;
  for (std::size_t i = 0; i < progress_.size(); ++i)
    arena_->functions.at(i).wants_capture = is_ready(i) && (takes_any || captures(i) == fewest);
  if (fewest == SIZE_MAX || arena_->capture.state != Capture::idle) return;
  arena_->capture.limit_us = static_cast<std::int64_t>(200e3 + 30 * longest_ns / 1e3);
  arena_->capture.state = Capture::wanted;
}

bool Watcher::is_settled(double now_ns) const {
  std::vector<bool> is_heard(names_.patterns().size());
  bool has_any = false;
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    const Watched& one = seen_.functions[i];
    const Progress& progress = progress_[i];
    if (one.calls == 0 && one.match.refusal.empty()) continue;
    for (const std::size_t pattern : one.match.patterns) is_heard[pattern] = true;
    const bool is_silent = progress.last_call_ns < now_ns - silence_ns;
    const bool has_live_figures = one.live_ns.size() >= 1000 || now_ns > progress.first_call_ns + silence_ns;
    const bool is_hopeless =
        one.calls > 1000 &&
        now_ns > std::max(progress.first_call_ns, progress.last_timed_ns) + 2 * silence_ns;
    if (!is_silent && !is_hopeless && !(progress.is_settled && has_live_figures)) return false;
    has_any |= progress.is_settled || is_hopeless;
  }
  return has_any && std::ranges::count(is_heard, false) == 0;
}

bool Watcher::step() {
  const bool is_hurried = effort_.captures || capture_began_ns_ != 0;
  const timespec moment{0, is_hurried ? 2'000'000 : 10'000'000};
  syscall(SYS_futex, &arena_->doorbell, FUTEX_WAIT, 0, &moment);
  arena_->doorbell = 0;
  arena_->heartbeat = tick();
  answer_files();
  const double now_ns = clock_now_ns();
  count_calls(now_ns);
  take_timed_calls();
  read_cpu_times();
  follow_capture(now_ns);
  return now_ns < start_ns_ + effort_.budget_ns && !is_settled(now_ns);
}

Observation Watcher::finish() {
  count_calls(clock_now_ns());
  take_timed_calls();
  read_cpu_times();
  if (arena_->capture.state == Capture::done) take_capture();
  arena_->is_over = true;
  arena_.kill_copies();
  seen_.cpu_ns = used_cpu_ns();
  for (std::size_t i = 0; i < progress_.size(); ++i) {
    Watched& one = seen_.functions[i];
    const std::deque<double>& faulted_ns = progress_[i].faulted_ns;
    if (one.replays.size() >= 4 || faulted_ns.size() <= 10 * one.live_ns.size()) continue;
    one.mostly_faults = true;
    one.live_ns.assign(faulted_ns.begin(), faulted_ns.end());
  }
  seen_.misses_later_files = arena_->misses_later_files;
  return std::move(seen_);
}

}  // namespace rib::watch
