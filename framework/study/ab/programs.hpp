#pragma once

// How programs are compared: by CPU time in lock-step, or by wall time in whole runs. Each first runs alone.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "study/ab/turns.hpp"
#include "study/program.hpp"

namespace rib::ab {

/// Whether whole runs bear a ratio of lock-step out, within 3%.
enum class Agreement { confirmed, open, refuted };
Agreement agreement_of(const Estimate& lock_step, const Estimate& whole_runs);
/// Whole runs that refute lock-step may be unable to take over, for lack of time or since the user chose the
/// quantum. A row then passes only if they too lie within the limit.
Gate gate_when_refuted(Gate lock_step, const Estimate& whole_ratio, const Criteria& criteria);

/// Whether two programs' memory differs by enough for one to cool the other more than it is cooled.
bool footprints_differ(const Trial& one, const Trial& other);

/// Why CPU time in lock-step cannot speak for these programs; empty if it can.
std::string why_not_lock_step(std::span<const Trial> trials, std::span<const std::string> labels);

}  // namespace rib::ab
