#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "counters/request.hpp"
#include "plan/point.hpp"
#include "store/records.hpp"

namespace rib {

struct JobPoint {
  std::size_t position = 0;  ///< in the experiment
  Point point;
  std::uint64_t seed = 0;
  std::uint64_t repeats = 0;
  std::uint64_t warmup = 0;
  std::vector<int> co_runner_cpus;
  std::vector<counters::Pass> counter_passes;
  bool realtime = false;
};

/// What the supervisor asks of one worker.
struct Job {
  int cpu = 0;
  double ticks_per_ns = 1;
  double slice_ns = 0;  ///< after this long the worker begins no further point
  std::filesystem::path scratch;
  State state;
  std::vector<JobPoint> points;
  std::optional<int> other_core;
};

std::string encode_job(const Job& job);
/// Loads the job's plug-ins into `registry`. Throws if one has changed since it was planned.
Job decode_job(const std::string& bytes, Registry& registry);

}  // namespace rib
