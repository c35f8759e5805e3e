#pragma once

// For `files` and `command`, the right defaults depend on what else an experiment says of them.

#include "plan/registry.hpp"
#include "plan/sections.hpp"

namespace rib {

/// `type`, or a copy that the registry keeps. `baseline` is null for an interferer.
const WorkloadType& fitted_type(const WorkloadType& type, const Section& section, const Section* baseline,
                                Registry& registry);
/// A command's `uncached` is a list that is no sweep. It becomes one text, with a line for each path.
Setting fitted_setting(const WorkloadType& type, Setting setting);

}  // namespace rib
