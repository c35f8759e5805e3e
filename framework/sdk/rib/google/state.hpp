#pragma once

// A benchmark's loop. It counts down a stretch of iterations as the library's does, and between two stretches
// it calls RIB, which may leave it waiting while other things run.

#include <rib/arch/native.h>

#include <cassert>
#include <iterator>
#include <rib/google/seam.hpp>
#include <rib/google/values.hpp>
#include <string>
#include <utility>
#include <vector>

// So strong a hint keeps the rare call from taking registers away from the loop.
#define RIB_SUITE_USUALLY(condition) (__builtin_expect_with_probability(condition, 1, 0.999) != 0)

namespace benchmark {
namespace internal {

class Benchmark;

/// `threads` and `thread_index` were data before version 1.6, and are functions since.
template <int Value>
struct DataOrFunction {
  constexpr int operator()() const { return Value; }
  constexpr operator int() const { return Value; }
};

}  // namespace internal

class State {
 public:
  struct StateIterator {
    struct __attribute__((unused)) Value {};
    using iterator_category = std::forward_iterator_tag;
    using value_type = Value;
    using reference = Value;
    using pointer = Value;
    using difference_type = std::ptrdiff_t;

    __attribute__((always_inline)) Value operator*() const { return {}; }
    __attribute__((always_inline)) StateIterator& operator++() {
      --left;
      return *this;
    }
    __attribute__((always_inline)) bool operator!=(const StateIterator& /*end*/) const {
      return RIB_SUITE_USUALLY(left != 0) || turn(loop, left, 1);
    }

    ::rib::suite::Loop* loop;
    mutable IterationCount left;
  };

  State(std::string full_name, std::vector<std::int64_t> arguments, ::rib::suite::Loop* loop)
      : max_iterations(0), loop_(loop), arguments_(std::move(arguments)), name_(std::move(full_name)) {}

  __attribute__((always_inline)) StateIterator begin() {
    is_range_for_ = true;
    return {loop_, 0};
  }
  __attribute__((always_inline)) StateIterator end() { return {loop_, 0}; }

  __attribute__((always_inline)) bool KeepRunning() { return KeepRunningBatch(1); }
  __attribute__((always_inline)) bool KeepRunningBatch(IterationCount count) {
    if (!RIB_SUITE_USUALLY(left_ >= count) && !turn(loop_, left_, count)) return false;
    left_ -= count;
    return true;
  }

  __attribute__((always_inline)) void PauseTiming() {
    const std::uint64_t now = rib_fenced_tick();
    loop_->pause(loop_, now);
  }
  __attribute__((always_inline)) void ResumeTiming() {
    ::rib::suite::Loop* const loop = loop_;
    loop->resume(loop);
    rib_store_fenced_tick(&loop->started);
  }
  void SetIterationTime(double seconds) {
    loop_->manual_seconds += seconds;
    ++loop_->manual_times;
  }

  void SkipWithMessage(const std::string& reason) { skip(reason, false); }
  void SkipWithError(const std::string& reason) { skip(reason, true); }
  bool skipped() const { return is_skipped_; }
  bool error_occurred() const { return has_error_; }

  void SetBytesProcessed(std::int64_t bytes) { set_rate("bytes_per_second", bytes, Counter::kIs1024); }
  void SetItemsProcessed(std::int64_t items) { set_rate("items_per_second", items, Counter::kIs1000); }
  std::int64_t bytes_processed() const { return amount_of("bytes_per_second"); }
  std::int64_t items_processed() const { return amount_of("items_per_second"); }
  void SetComplexityN(ComplexityN n) { complexity_n_ = n; }
  ComplexityN complexity_length_n() const { return complexity_n_; }
  void SetLabel(const std::string& text) { label_ = text; }

  __attribute__((always_inline)) std::int64_t range(std::size_t position = 0) const {
    assert(position < arguments_.size() && "the benchmark was registered with too few arguments");
    return arguments_[position];
  }
  std::int64_t range_x() const { return range(0); }
  std::int64_t range_y() const { return range(1); }
  std::size_t range_size() const { return arguments_.size(); }
  std::string name() const { return name_; }

  /// As in the library, a range-for loop shows none until it has ended.
  __attribute__((always_inline)) IterationCount iterations() const {
    return is_range_for_ && loop_->is_looping ? 0 : loop_->granted - left_;
  }

  /// It is the first member, and so lies where RIB sets it and can tell whether it has been read.
  const IterationCount max_iterations;
  UserCounters counters;
  internal::DataOrFunction<1> threads;
  internal::DataOrFunction<0> thread_index;

 private:
  friend class internal::Benchmark;

  __attribute__((always_inline)) static bool turn(::rib::suite::Loop* loop, IterationCount& left,
                                                  IterationCount grain) {
    const std::uint64_t now = rib_fenced_tick();
    left = loop->turn(loop, now, left, grain);
    if (left == 0) return false;
    rib_store_fenced_tick(&loop->started);
    return true;
  }

  void skip(const std::string& reason, bool is_error) {
    if (!is_skipped_) loop_->skip(loop_, reason.c_str(), is_error);
    has_error_ = is_skipped_ ? has_error_ : is_error;
    is_skipped_ = true;
    loop_->granted -= left_;
    left_ = 0;
  }

  void set_rate(const char* key, std::int64_t amount, Counter::OneK thousand) {
    counters[key] = Counter(static_cast<double>(amount), Counter::kIsRate, thousand);
  }
  std::int64_t amount_of(const char* key) const {
    const auto found = counters.find(key);
    return found == counters.end() ? 0 : static_cast<std::int64_t>(found->second.value);
  }

  IterationCount left_ = 0;  ///< of the stretch, for `KeepRunning`
  ::rib::suite::Loop* loop_;
  std::vector<std::int64_t> arguments_;
  bool is_range_for_ = false;
  bool is_skipped_ = false;
  bool has_error_ = false;
  ComplexityN complexity_n_ = 0;
  std::string name_;
  std::string label_;
};

/// Pauses the timing for its scope.
class ScopedPauseTiming {
 public:
  __attribute__((always_inline)) explicit ScopedPauseTiming(State& state) : state_(state) {
    state_.PauseTiming();
  }
  ScopedPauseTiming(const ScopedPauseTiming&) = delete;
  ScopedPauseTiming& operator=(const ScopedPauseTiming&) = delete;
  __attribute__((always_inline)) ~ScopedPauseTiming() { state_.ResumeTiming(); }

 private:
  State& state_;
};

}  // namespace benchmark
