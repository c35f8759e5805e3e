#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

namespace rib {

/// The CPUs that the calling thread may run on, in ascending order.
std::vector<int> allowed_cpus();
/// Confines a thread, and what it starts later, to these CPUs. 0 is the calling one.
void pin_to(std::span<const int> cpus, pid_t thread = 0);
inline void pin_to(int cpu) { pin_to(std::span(&cpu, 1)); }

}  // namespace rib
