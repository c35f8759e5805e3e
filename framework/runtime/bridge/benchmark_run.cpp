#include "runtime/bridge/benchmark_run.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace rib::bridge {
namespace {

/// Short, since a benchmark that reads it may prepare an input for each iteration, however slow those are.
constexpr std::int64_t first_length = 2;
constexpr std::int64_t endless = 1'000'000'000'000;
/// A loop whose length is known grows up to this time, and a run ends with at most twice as much of its rest.
constexpr double longest_loop_ns = 100e6;

Ticks quickest_empty_segment() {
  constexpr int tries = 256;
  Ticks quickest = std::numeric_limits<Ticks>::max();
  for (int i = 0; i < tries; ++i) {
    Ticks started = 0;
    detail::store_fenced_tick(started);
    quickest = std::min(quickest, tick() - started);
  }
  return quickest;
}

}  // namespace

BenchmarkRun::BenchmarkRun(const suite::Suite& suite, const suite::Case& chosen, Batches batches)
    : Batching(batches, chosen.iterations > 0 ? std::min(chosen.iterations, largest_batch) : largest_batch),
      suite_(suite),
      case_(chosen),
      iteration_ns_(std::numeric_limits<double>::infinity()),
      first_work_(quickest_empty_segment()) {
  connect();
  if (!batches.is_long) enter(first_length);
}

// An interferer is not asked to finish, but its tear-down must run too.
BenchmarkRun::~BenchmarkRun() {
  if (fibre_ && !fibre_->has_ended()) error_.guard([&] { finish(); });
}

void BenchmarkRun::connect() {
  using suite::Loop;
  static constexpr auto of = [](Loop* loop) -> BenchmarkRun& { return *static_cast<OwnLoop*>(loop)->owner; };
  loop_.owner = this;
  loop_.state = shown_length_.address();
  loop_.made_state = [](Loop* loop) {
    of(loop).shown_length_.watch();
    of(loop).set_length(of(loop).length_);
  };
  loop_.turn = [](Loop* loop, Ticks now, std::int64_t unused, std::int64_t grain) {
    return of(loop).turn(now, unused, grain);
  };
  loop_.pause = [](Loop* loop, Ticks now) {
    if (loop->is_looping && !std::exchange(of(loop).is_paused_, true)) of(loop).close_segment(now);
  };
  loop_.resume = [](Loop* loop) {
    if (loop->is_looping && std::exchange(of(loop).is_paused_, false)) of(loop).open_segment();
  };
  loop_.skip = [](Loop* loop, const char* reason, bool is_error) {
    const std::string text = *reason != '\0' ? reason : "the benchmark gave no reason";
    of(loop).error_.keep(is_error ? std::make_exception_ptr(SkippedWithError(std::string(error_mark) + text))
                                  : std::make_exception_ptr(Skip(text)));
    of(loop).is_over_ = true;
  };
  loop_.label = [](Loop* loop, const char* text) { of(loop).remarks_.label = text; };
  loop_.counter = [](Loop* loop, const char* name, double value, std::uint32_t flags) {
    of(loop).remarks_.counters.push_back({name, value, flags});
  };
  loop_.complexity = [](Loop* loop, int order, std::int64_t n, double own_term) {
    Remarks& remarks = of(loop).remarks_;
    remarks.complexity = order;
    remarks.complexity_n = n;
    remarks.own_term = own_term;
  };
}

std::int64_t BenchmarkRun::turn(Ticks now, std::int64_t unused, std::int64_t grain) {
  if (loop_.is_looping && !is_paused_) close_segment(now);
  loop_.granted -= unused;
  grain_ = std::max<std::int64_t>(grain, 1);
  if (!is_over_) fibre_->yield();
  is_over_ |= wanted_ == 0;
  loop_.is_looping = !is_over_;
  if (is_over_) return 0;
  const std::int64_t stretch = (wanted_ + grain_ - 1) / grain_ * grain_;
  loop_.granted += stretch;
  if (!is_paused_) open_segment();
  return stretch;
}

void BenchmarkRun::open_segment() {
  if (ledger_ == nullptr) return;
  error_.guard([&] {
    if (segment_ >= interfered_.first && segment_ <= interfered_.last) Meter(*ledger_).interfere();
    ledger_->open();
  });
}

void BenchmarkRun::close_segment(Ticks now) {
  if (ledger_ == nullptr) return;
  ledger_->started = loop_.started;
  error_.guard([&] { ledger_->close(now, 0); });
  first_work_.note_segment(segment_++, now - loop_.started);
}

void BenchmarkRun::resume(const char* if_it_returns) {
  fibre_->resume();
  error_.raise();
  if (fibre_->has_ended() && if_it_returns != nullptr) throw std::runtime_error(if_it_returns);
}

void BenchmarkRun::set_length(std::int64_t length) { shown_length_.set(length_ = length); }

bool BenchmarkRun::knows_its_length() const {
  return case_.iterations > 0 || has_read_length_ || (length_ != endless && shown_length_.was_read());
}

void BenchmarkRun::enter(std::int64_t length) {
  set_length(case_.iterations > 0 ? case_.iterations : length);
  loop_.granted = 0;
  loop_.is_looping = is_paused_ = is_over_ = false;
  remarks_ = {
      .family_index = case_.family_index, .time_unit = case_.time_unit, .repetitions = case_.repetitions};
  fibre_.emplace([this] { suite_.run(case_.family_index, case_.index_in_family, &loop_); });
  resume("the benchmark returned without running its loop, and without a call of SkipWithError");
}

void BenchmarkRun::advance(detail::Ledger* ledger, std::int64_t count) {
  ledger_ = ledger;
  wanted_ = count;
  segment_ = 0;
  resume("the benchmark left its loop early, and without a call of SkipWithError");
}

void BenchmarkRun::leave(bool runs_out) {
  has_read_length_ |= runs_out;
  while (runs_out && loop_.granted < length_) advance(nullptr, length_ - loop_.granted);
  if (!runs_out) set_length(loop_.granted);
  remarks_.iterations = loop_.granted;
  ledger_ = nullptr;
  wanted_ = 0;
  resume(nullptr);
}

std::int64_t BenchmarkRun::next_length(std::int64_t count) const {
  constexpr double growth = 10;
  if (grain_ == length_) return count;  // it does its whole loop in one batch
  const double fitting = std::min(growth * static_cast<double>(length_), longest_loop_ns / iteration_ns_);
  return std::max(count, static_cast<std::int64_t>(fitting));
}

std::int64_t BenchmarkRun::iterations_left() const {
  return (case_.iterations > 0 || has_read_length_) && length_ > loop_.granted
             ? std::min(length_ - loop_.granted, largest_batch)
             : largest_batch;
}

void BenchmarkRun::restart() {
  // The library aims so far beyond the least time, and a benchmark that reads its length may size its data by
  // it.
  constexpr double margin = 1.4;
  std::int64_t length = first_length;
  if (fibre_) {
    const bool is_known = knows_its_length();
    if (is_known && grain_ != length_)
      length =
          std::llround(std::clamp(margin * case_.least_seconds * 1e9 / iteration_ns_, 1.0, endless / 10.0));
    leave(is_known);
  }
  enter(length);
}

void BenchmarkRun::make_room(std::int64_t count) {
  if (!fibre_) enter(first_length);
  if (length_ - loop_.granted >= count) return;
  const bool is_known = knows_its_length();
  if (!is_known && length_ != endless) {
    set_length(endless);
    return;
  }
  const std::int64_t length = next_length(count);
  leave(is_known);
  enter(length);
}

std::int64_t BenchmarkRun::iterate(Meter& meter, std::int64_t count) {
  detail::Ledger& ledger = meter.ledger();
  const std::int64_t before = loop_.granted;
  loop_.manual_seconds = 0;
  loop_.manual_times = 0;
  interfered_ = count == 1 ? first_work_.segments() : FirstWork::Segments();
  const Ticks start = tick();
  advance(&ledger, count);
  const std::int64_t done = std::max<std::int64_t>(loop_.granted - before, 1);
  const double ns = static_cast<double>(tick() - start + 1) / ledger.ticks_per_ns;
  iteration_ns_ = std::min(iteration_ns_, ns / static_cast<double>(done));
  first_work_.note_iteration(segment_);
  if (interfered_.first > 0 && segment_ <= interfered_.first) {
    // Unlike all before it, this iteration did not pause, and so it met no interference.
    ledger.clear();
    make_room(count);
    return iterate(meter, count);
  }

  detail::Tally& tally = ledger.tallies.front();
  tally.operations = static_cast<std::uint64_t>(done);
  if (!case_.has_manual_time) return done;
  if (loop_.manual_times == 0)
    throw Skip("it has UseManualTime, and an iteration did not call SetIterationTime");
  if (!std::isfinite(loop_.manual_seconds) || loop_.manual_seconds < 0)
    throw std::runtime_error("the benchmark gave SetIterationTime something that is not a time");
  tally.ticks = static_cast<Ticks>(std::llround(loop_.manual_seconds * 1e9 * ledger.ticks_per_ns));
  return done;
}

Remarks BenchmarkRun::finish() {
  const double rest_ns = static_cast<double>(length_ - loop_.granted) * iteration_ns_;
  leave(knows_its_length() && (case_.iterations == 0 || rest_ns <= 2 * longest_loop_ns));
  return remarks_;
}

}  // namespace rib::bridge
