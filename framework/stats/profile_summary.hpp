#pragma once

#include <span>
#include <string>
#include <vector>

#include "stats/summary.hpp"
#include "store/profile_records.hpp"

namespace rib {

/// A region, a function, or the locks of one name, in an average run.
struct ProfileRow : ProfileEntry {
  std::size_t entries = 0;  ///< how many were added up; a run has at most one of a name
  PointSummary total;       ///< of `total_ns` in each run, with the row's flags

  [[nodiscard]] double operator[](const std::string& figure) const { return figure_in(figures, figure); }
};

/// The runs of one variant on one machine that ended in the same way. A crash is not averaged with the rest.
struct ProfileSummary {
  std::vector<ProfileRun> runs;
  ProfileRow program;
  std::vector<ProfileRow> rows;         ///< regions, locks and calls, each with the longest total first
  std::vector<ProfileRow> call_groups;  ///< the sums of I/O, memory and threads

  [[nodiscard]] const ProfileRun& latest() const { return runs.back(); }
  [[nodiscard]] std::span<const ProfileRow> of_kind(std::string_view kind) const;
};

/// Takes the runs oldest first.
std::vector<ProfileSummary> summarise_profiles(std::vector<ProfileRun> runs);

}  // namespace rib
