#pragma once

// What the ratio of two subjects' times comes to: a verdict, and a place against a gate's limit.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "stats/statistics.hpp"

namespace rib {

/// The chance that any interval of a comparison, at any look, misses its truth.
inline constexpr double error_rate = 0.01;
/// Processes differ in small ways that every run repeats, so no interval reaches less far than this.
inline constexpr double least_reach = 0.001;

struct Criteria {
  double resolve = 0.01;  ///< a ratio within this of 1 is the same
  std::optional<double> fail_above;
};

namespace verdict {
inline constexpr std::string_view slower = "slower";
inline constexpr std::string_view faster = "faster";
inline constexpr std::string_view same = "same";
inline constexpr std::string_view unclear = "unclear";
}  // namespace verdict

namespace moved {
inline constexpr std::string_view median = "median";
inline constexpr std::string_view mean = "mean";
inline constexpr std::string_view tail = "tail";
}  // namespace moved

/// Where a row lies against `fail_above`, from the best to the worst. What was not measured is `open`.
enum class Gate { passed, open, failed };

inline std::string_view name_of(Gate gate) {
  return gate == Gate::passed ? "passed" : gate == Gate::failed ? "failed" : "open";
}
/// For the worst of a command's rows.
inline int exit_status_of(Gate gate) { return gate == Gate::passed ? 0 : gate == Gate::failed ? 1 : 3; }

struct Judgement {
  Estimate median;
  Estimate mean;
  Estimate tail;
  std::string_view verdict = verdict::unclear;
  std::string_view moved;  ///< empty unless it is slower or faster
  Gate gate = Gate::open;
  bool is_settled = false;  ///< it needs no more runs

  /// The one that the verdict rests on.
  [[nodiscard]] const Estimate& deciding() const {
    return moved == moved::mean ? mean : moved == moved::tail ? tail : median;
  }
};

/// From the intervals of three ratios, of which the last two may be unknown.
Judgement judge_ratios(const Estimate& median, const Estimate& mean, const Estimate& tail,
                       const Criteria& criteria);

/// A subject over the reference, with one paired value for each run, in order.
struct RunRatios {
  std::vector<double> median;
  std::vector<double> mean;
  std::vector<double> tail;
  bool is_placed = false;  ///< the runs took turns among code placements
  double step_share = 0;   ///< the timer's step over the reference's time; a percentile may be off by so much
};

/// `error` is this row's share of the error rate, at this look.
Judgement judge_runs(const RunRatios& runs, const Criteria& criteria, double error);

/// Who is ahead at one point. Subject 0 is the reference, and subject i + 1 has judgement i.
struct Standing {
  std::vector<std::size_t> leaders;  ///< the quickest, and those that are not surely slower than it
  double lead = unknown;             ///< the time of the second quickest over that of the quickest
  bool is_settled = false;           ///< there is one leader, or each is known to within `resolve`
};
/// All are ranked by their medians, or all by their means if that decided any verdict.
Standing standing_of(std::span<const Judgement> others, double resolve);

}  // namespace rib
