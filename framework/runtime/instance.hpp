#pragma once

#include <cfenv>
#include <functional>
#include <memory>
#include <rib/workload.hpp>
#include <string>

#include "plan/point.hpp"

namespace rib {

/// Keeps the thread's floating-point mode, such as its rounding and its handling of subnormal numbers, for
/// the end of its scope.
class KeptFloatMode {
 public:
  KeptFloatMode() { fegetmode(&mode_); }
  KeptFloatMode(const KeptFloatMode&) = delete;
  KeptFloatMode& operator=(const KeptFloatMode&) = delete;
  ~KeptFloatMode() { fesetmode(&mode_); }

 private:
  femode_t mode_{};
};

/// A constructed workload, with the meter that it is given. It has a floating-point mode of its own: the one
/// that loading its plug-in sets, as a build with -Ofast does, and then whatever it sets itself.
class Instance {
 public:
  /// With `levels_memory`, where its code and data lie depends on the run, and not on the file that it came
  /// from.
  Instance(const Stage& stage, std::uint64_t seed, detail::Host& host, double ticks_per_ns,
           bool levels_memory = false, bool is_long = false);

  /// One call of the workload; `interference` happens wherever it asks for it.
  const detail::Ledger& run(detail::Interference* interference = nullptr) {
    const KeptFloatMode callers;
    fesetmode(&mode_);
    ledger_.clear();
    ledger_.interference = interference;
    Meter meter(ledger_);
    workload_->run(meter);
    fegetmode(&mode_);
    return ledger_;
  }

  void count_with(detail::Counters* counters) { ledger_.count_with(counters); }
  /// After this, `count_with` allocates nothing.
  void make_room_for_counts() { ledger_.counts.reserve(ledger_.tallies.size()); }

  /// Call it just before the timed calls of a long run.
  void restart();
  /// Call it after the last sample. It may throw as `run` may, and returns encoded remarks, if there are any.
  std::string finish();

  [[nodiscard]] const bridge::Length& length() const { return length_; }
  [[nodiscard]] const detail::Ledger& ledger() const { return ledger_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  const std::string& name_;
  detail::Ledger ledger_;
  std::unique_ptr<Workload> workload_;
  std::function<std::string()> finish_;
  std::function<void()> restart_;
  bridge::Length length_;
  femode_t mode_{};
};

}  // namespace rib
