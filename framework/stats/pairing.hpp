#pragma once

// Which row of one store is compared with which of the other.

#include "stats/compare.hpp"

namespace rib {

/// Empty if their times can be compared, as those of two hosts with one model of CPU can.
std::string difference_of_cpus(const MachineRecord& before, const MachineRecord& after);

/// Pairs points by experiment name, phase and parameters as they were written.
void pair_experiments(std::span<const ExperimentSummary> old_store,
                      std::span<const ExperimentSummary> new_store, const FormerNames& former,
                      Comparison& result);

/// Pairs the latest variant of each name, or the only two whatever their names, and then rows by kind and
/// name.
void pair_profiles(std::span<const ProfileSummary> old_store, std::span<const ProfileSummary> new_store,
                   Comparison& result);

}  // namespace rib
