#pragma once

// What `sensitivity` and `predict` share: experiments that they write themselves, and measuring them.

#include <cstdint>
#include <string>
#include <vector>

#include "cli/planning.hpp"
#include "model/response.hpp"

namespace rib {

/// The amounts of trashing that cover a CPU's caches, from nothing upwards.
struct Ladder {
  PerResource<std::vector<std::uint64_t>> amounts;
  std::uint64_t lukewarm_bytes = 0;  ///< clears the private caches
  std::uint64_t cold_bytes = 0;      ///< clears them all
};

/// It ends at --up-to, or else at `cold_bytes`.
Ladder ladder_for(const Cpu& cpu, const Arguments& arguments);

std::vector<Option> study_options();

/// Applies a KEY=VALUE that the command chose.
void set(ExperimentFile& file, const std::string& assignment);
/// A copy of `subject` whose name is `name`, whatever characters that holds.
ExperimentFile renamed(ExperimentFile subject, const std::string& name);

/// Adds an experiment for each resource, in which its trasher climbs the ladder against `subject`.
void add_trashing(std::vector<ExperimentFile>& files, const ExperimentFile& subject, const std::string& name,
                  const Ladder& ladder);

struct Study {
  std::vector<ExperimentSummary> summaries;  ///< one for each plan, of this command's runs only
  bool failed = false;
};

Study measure_study(const PlannedBatch& batch);

/// What sets a row apart within its experiment, among the parameters of the stages whose names begin with
/// `stage`: " size=4 KiB", or nothing.
std::string distinction_of(const ExperimentSummary& summary, const PointSummary& row, std::string_view stage);
/// " (read)", or nothing for a workload without phases.
inline std::string phase_suffix(const PointSummary& row) {
  return row.named_phase().empty() ? "" : " (" + row.phase + ")";
}

}  // namespace rib
