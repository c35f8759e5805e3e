#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare.hpp"
#include "analysis/profile_summary.hpp"

namespace rib {

/// A row of either store. A side that lacks it is null.
struct ComparedProfileRow {
  const ProfileSummary* old_profile = nullptr;
  const ProfileSummary* new_profile = nullptr;
  const ProfileRow* old_row = nullptr;
  const ProfileRow* new_row = nullptr;
  Difference difference = {};  ///< of `total_ns`
};

struct ProfileComparison {
  std::vector<ComparedProfileRow> rows;
  std::vector<std::string> notes;
};

/// Pairs the latest profile of each name, or the only two whatever their names, and then rows by kind and
/// name. The intervals hold for all rows together. The result points into the arguments.
ProfileComparison compare_profiles(std::span<const ProfileSummary> old_store,
                                   std::span<const ProfileSummary> new_store);

}  // namespace rib
