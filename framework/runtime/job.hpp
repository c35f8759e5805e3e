#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "plan/command.hpp"
#include "plan/sample_layout.hpp"
#include "program/patience.hpp"

namespace rib {

/// One run of one point, as the supervisor asks it of a worker.
struct Job {
  std::vector<Stage> stages;
  Protocol protocol;
  std::uint64_t seed = 0;
  std::uint64_t repeats = 0;
  std::uint64_t warmup = 0;
  std::vector<counters::Pass> counter_passes;
  bool realtime = false;
  bool awake = false;

  std::vector<int> cpus;  ///< that the subjects may use, the measuring one first
  bool cpus_are_stated = false;
  /// If no number is stated, a plug-in starts with all these, and keeps them if its threads use them.
  std::vector<int> spare_cpus;
  bool needs_whole_subject = false;  ///< interference must reach every CPU that the subject uses
  std::vector<int> co_runner_cpus;
  int other_core = -1;

  /// For each process, the shared objects that stand for plug-ins other than its host.
  std::vector<std::map<std::string, std::string>> guests;
  double ticks_per_ns = 1;
  double step_ticks = 0;
  std::string scratch;
  State state;
  int layout_pool = -1;        ///< a file that the worker inherits
  program::Patience patience;  ///< with the commands that it measures

  [[nodiscard]] std::vector<SampleLayout> layouts() const {
    return layouts_of({stages}, protocol, counter_passes);
  }
  [[nodiscard]] bool measures_programs() const { return is_command(*stages.front().type); }
  [[nodiscard]] std::uint64_t rows() const { return repeats * protocol.block; }
};

std::string encode_job(const Job& job);
/// As one of its processes sees it. The stages point into `types`.
Job decode_job(const std::string& bytes, std::size_t process, std::deque<WorkloadType>& types);

}  // namespace rib
