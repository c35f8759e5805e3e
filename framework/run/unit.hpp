#pragma once

#include <sys/types.h>

#include <functional>
#include <limits>
#include <vector>

#include "base/files.hpp"
#include "run/job.hpp"
#include "run/stop_signals.hpp"
#include "run/unit_buffer.hpp"

namespace rib {

inline constexpr double never_ns = std::numeric_limits<double>::infinity();

/// One worker process, from its start to what it leaves behind.
class Unit {
 public:
  struct Limits {
    double deadline_ns = never_ns;  ///< on the monotonic clock; the point in progress is then dropped
    double timeout_ns = never_ns;   ///< for one point, which then fails
    double stall_ns = never_ns;     ///< likewise, for its set-up or any one repeat
    double tick_ns = never_ns;      ///< how often `on_tick` is called
    std::function<void(const Unit&)> on_tick = {};
  };

  explicit Unit(Job job);

  /// Runs the worker to its end. A crash or timeout fails the point in progress; the points before it are
  /// kept, and those after it are left for another unit. Throws if the worker cannot begin at all.
  void run(const Limits& limits, StopSignals& signals);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const UnitBuffer& buffer() const { return buffer_; }
  /// How many of the job's points have ended. They end in order.
  [[nodiscard]] std::size_t ended() const;
  /// The ended points, with samples that still lie in the buffer.
  [[nodiscard]] std::vector<NewMeasurement> measurements() const;
  [[nodiscard]] State remembered() const;

 private:
  [[nodiscard]] pid_t start() const;
  [[nodiscard]] PointOutcome* running() const;

  Job job_;
  FileDescriptor buffer_file_ = FileDescriptor::in_memory("samples");
  FileDescriptor state_file_ = FileDescriptor::in_memory("state");
  UnitBuffer buffer_;
};

}  // namespace rib
