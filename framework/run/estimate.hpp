#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "store/records.hpp"

namespace rib {

/// How long one run of each point will take. The workloads' own estimates are only rough, so they are
/// corrected by a few seconds' trial of some points. Points that write files are not tried; nothing is
/// stored.
std::vector<std::vector<double>> estimate_ns(std::span<const Plan> plans, const Cpu& cpu,
                                             const MachineRecord& machine);

}  // namespace rib
