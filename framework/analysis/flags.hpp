#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"

namespace rib {

namespace flag {
inline constexpr std::string_view one_run = "one-run";
inline constexpr std::string_view near_floor = "near-floor";
inline constexpr std::string_view disturbed = "disturbed";
inline constexpr std::string_view page_faults = "page-faults";
inline constexpr std::string_view speed_varied = "speed-varied";
inline constexpr std::string_view waiting = "waiting";
inline constexpr std::string_view idle_exceeds = "idle-exceeds";
inline constexpr std::string_view failed_before = "failed-before";
inline constexpr std::string_view cold_baseline = "cold-baseline";
inline constexpr std::string_view counter_overhead = "counter-overhead";
inline constexpr std::string_view counters_disturb = "counters-disturb";
}  // namespace flag

/// The reasons to doubt a row, with those that its workloads gave.
std::vector<std::string> flags_of(const PointSummary& row);

/// What a flag means, and what to do about it.
std::string_view explain_flag(std::string_view name);

/// Flags the rows whose baseline is far above that of the same workload under other interference.
void flag_cold_baselines(ExperimentSummary& summary);

}  // namespace rib
