#pragma once

// The reasons to doubt a row. One table says when each applies, when it matters, and what to do about it.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stats/profile_summary.hpp"
#include "stats/summary.hpp"

namespace rib {

/// The flags that other files raise or look for.
namespace flag {
inline constexpr std::string_view one_run = "one-run";
inline constexpr std::string_view near_floor = "near-floor";
inline constexpr std::string_view waiting = "waiting";
inline constexpr std::string_view idle_exceeds = "idle-exceeds";
inline constexpr std::string_view skewed = "skewed";
inline constexpr std::string_view drifting = "drifting";
inline constexpr std::string_view failed_before = "failed-before";
inline constexpr std::string_view cold_baseline = "cold-baseline";
inline constexpr std::string_view counter_overhead = "counter-overhead";
inline constexpr std::string_view counters_disturb = "counters-disturb";
inline constexpr std::string_view disturbed = "disturbed";
inline constexpr std::string_view speed_varied = "speed-varied";
inline constexpr std::string_view fixed_layout = "fixed-layout";
inline constexpr std::string_view other_parameters = "other-parameters";
inline constexpr std::string_view one_process = "one-process";
inline constexpr std::string_view long_runs = "long-runs";
inline constexpr std::string_view some_turns = "some-turns";
inline constexpr std::string_view left_running = "left-running";
inline constexpr std::string_view shared_file = "shared-file";
inline constexpr std::string_view writes_file = "writes-file";
inline constexpr std::string_view footprints_differ = "footprints-differ";
inline constexpr std::string_view extrapolated = "extrapolated";
inline constexpr std::string_view poor_fit = "poor-fit";
inline constexpr std::string_view shared_code = "shared-code";
}  // namespace flag

/// What a row is about. One word may need other advice for each.
enum class Topic { point, profile, prediction, watch };

/// Whether just waiting as long explains over half of a slowdown that is worth explaining.
bool is_mostly_waiting(double slowdown, double idle_slowdown);

/// With those that the row's workloads gave.
std::vector<std::string> flags_of(const PointSummary& row);
std::vector<std::string> flags_of(const ProfileRow& row);
/// Flags the rows whose baseline is far above that of the same workload under other interference.
void flag_cold_baselines(ExperimentSummary& summary);

void add_new_flags(std::vector<std::string>& flags, std::span<const std::string> more);

/// Those of a row's flags that could change its conclusion. People are shown only these.
std::vector<std::string> doubts_of(const PointSummary& row);

/// Gathers the advice for the flags of several rows.
class FlagNotes {
 public:
  void add(const PointSummary& row, std::span<const std::string> flags, Topic topic = Topic::point);
  /// "name (n rows): meaning and remedy".
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  std::map<std::pair<std::string, std::string_view>, std::size_t> rows_;
};

}  // namespace rib
