#pragma once

// The workload `files` as planning sees it.

#include <cstddef>

#include "plan/workload_type.hpp"

namespace rib {

/// That `path` may hold. Each is open while it is read.
inline constexpr std::size_t most_user_files = 512;

inline bool is_files(const WorkloadType& type) { return type.name == "files" && type.plugin.empty(); }

}  // namespace rib
