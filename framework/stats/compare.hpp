#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "stats/difference.hpp"
#include "stats/profile_summary.hpp"
#include "stats/summary.hpp"
#include "stats/verdict.hpp"

namespace rib {

/// A point, or a row of a profile, from either store. A side that lacks it is null.
struct ComparedRow {
  const ExperimentSummary* experiment = nullptr;  ///< of a point: the new one, if it has the point
  const ProfileSummary* profile = nullptr;        ///< otherwise: the new one
  const PointSummary* old_row = nullptr;
  const PointSummary* new_row = nullptr;
  const ProfileRow* old_entry = nullptr;
  const ProfileRow* new_entry = nullptr;
  bool inputs_differ = false;  ///< it read files of other contents, so the times are not compared
  bool failed = false;         ///< in the new store
  bool is_required = true;     ///< a gate cannot pass without it, if the old store has a time for it
  std::string unlike = {};     ///< why the ratio need not be the code's doing, so that it decides no gate
  std::string doubt = {};      ///< why it cannot pass a gate, though it can fail one

  Judgement judgement = {};
  double speed_ratio = unknown;  ///< of the core's recorded speed, new over old
  Estimate slowdown_ratio = {};  ///< new over old; unknown unless both have a slowdown

  [[nodiscard]] bool is_in_both() const { return old_row != nullptr && new_row != nullptr; }
  /// Each store sized its own batches, so only the times of one operation can be compared.
  [[nodiscard]] bool is_per_operation() const {
    return experiment != nullptr && experiment->experiment.is_batched;
  }
  /// Whether a gate depends on it.
  [[nodiscard]] bool counts() const;
  /// Why there is no ratio, no interval or no passing a gate; empty if nothing is in the way.
  [[nodiscard]] std::string obstacle() const;
};

struct Comparison {
  std::vector<ComparedRow> rows;
  std::vector<std::string> notes;  ///< on what was paired with what

  /// That of the worst row. It is open if none could be judged.
  [[nodiscard]] Gate gate() const;
};

/// All the results of one store.
struct Results {
  std::vector<ExperimentSummary> experiments;
  std::vector<ProfileSummary> profiles = {};
};

/// By its name in the new store, the name that an experiment has in the old one.
using FormerNames = std::map<std::string, std::string>;

Results results_of(const Store& store);

/// The intervals hold for all rows together: the chance that any of them misses its truth is at most 5% for
/// the medians, and 1% for the means. The result points into the arguments.
Comparison compare(const Results& old_store, const Results& new_store, const Criteria& criteria = {},
                   const FormerNames& former = {});

}  // namespace rib
