#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "plan/experiment.hpp"
#include "platform/topology.hpp"

namespace rib {

/// What a plan must fit.
struct Resources {
  Cpu cpu;
  std::uint64_t memory_bytes = 0;
  std::filesystem::path scratch;  ///< an existing folder, on the file system that scratch files will use
  std::uint64_t disk_bytes = 0;
};

/// One point's cost in one run, from its workloads' own rough estimates.
struct PlannedPoint {
  std::string skip_reason;  ///< empty if it can be measured
  double setup_ns = 0;      ///< constructors and the discarded first calls
  double long_ns = 0;       ///< of a long run
  double repeat_ns = 0;     ///< one turn of each arm, with re-warming, in every pass
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t samples = 0;  ///< of all arms, phases and passes
  bool writes_files = false;
};

/// An experiment, checked against this machine.
struct Plan {
  Experiment experiment;
  /// A hash of all that decides what is measured: the points, the sampling, the code and the input files.
  std::string variant;
  std::vector<PlannedPoint> points;
  std::map<std::string, std::string> input_hashes;  ///< of the files that parameters name
  /// Those files, the plug-ins and their libraries, which must keep the contents that they were planned with.
  std::map<std::string, std::string> watched;
  std::map<std::string, std::shared_ptr<const BuildRecord>> builds;  ///< by plug-in
  /// By the paths of a host and of another plug-in in its process, the shared object of the second.
  std::map<std::pair<std::string, std::string>, std::string> guests;
  counters::Arrangement counting;  ///< the passes that follow the one without counters

  [[nodiscard]] double run_ns(std::size_t point) const {
    return points[point].setup_ns + points[point].long_ns +
           static_cast<double>(experiment.warmup + experiment.repeats) * points[point].repeat_ns;
  }
};

/// Every point of an experiment would be skipped on this machine.
class NothingToMeasure : public InputError {
 public:
  using InputError::InputError;
};

/// Throws InputError if a point needs more than there is, a file is unusable, or every point is skipped;
/// and another exception if the system refuses a counter or real-time priority.
Plan make_plan(Experiment experiment, const Resources& resources);

/// Throws if a watched file is no longer as it was planned.
void require_unchanged(const Plan& plan);

/// The CPUs that the measured workload may use, the measuring one first. Throws Skip if there are too few.
std::vector<int> own_cpus(const Cpu& cpu, std::uint64_t count);
/// The CPU for each of a point's co-runners, in order, none of which is `taken`. Throws Skip likewise.
std::vector<int> co_runner_cpus(const Point& point, const Cpu& cpu, std::span<const int> taken = {});

}  // namespace rib
