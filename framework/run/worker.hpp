#pragma once

#include <sys/types.h>

#include <functional>
#include <limits>
#include <vector>

#include "base/files.hpp"
#include "plan/plan.hpp"
#include "run/stop_signals.hpp"
#include "runtime/job.hpp"
#include "runtime/run_buffer.hpp"
#include "store/records.hpp"

namespace rib {

inline constexpr double never_ns = std::numeric_limits<double>::infinity();

/// What a run tells a study, and the store does not keep.
struct RunNotes {
  /// A later run's take the place of these, but for the stacks.
  void add(RunNotes later) {
    later.stacks.insert(later.stacks.begin(), std::move_iterator(stacks.begin()),
                        std::move_iterator(stacks.end()));
    *this = std::move(later);
  }

  std::string footprint;  ///< encoded; empty unless the job traces
  std::string remarks;    ///< encoded; empty unless the subject is a Google Benchmark
  Failure failure;
  std::vector<std::string> stacks;  ///< encoded, of each run that has sampled any
};

/// What a worker leaves behind.
struct FinishedRun {
  RunBuffer buffer;
  NewMeasurement
      measurement;  ///< its samples lie in the buffer; the caller fills in the point and the worker
  State remembered;
  RunNotes notes;
};

struct WorkerLimits {
  double deadline_ns = never_ns;  ///< on the monotonic clock; the run is then dropped
  double timeout_ns = never_ns;   ///< for the run, which then fails
  double stall_ns = never_ns;     ///< likewise, for its set-up or any one repeat
  double tick_ns = never_ns;      ///< how often `on_tick` is called
  std::function<void()> on_tick = {};
};

/// The part of a job that follows from a plan. `own_run` leaves out the runs of earlier commands.
Job job_of(const Plan& plan, std::size_t position, std::uint64_t run, std::uint64_t own_run, const Cpu& cpu);

/// Has a job done by fresh processes, and waits for them. A crash or a timeout gives a failed run. Empty if a
/// signal or the deadline came first. Throws if a worker cannot be started.
std::optional<FinishedRun> run_worker(const Job& job, const WorkerLimits& limits, StopSignals& signals);

}  // namespace rib
