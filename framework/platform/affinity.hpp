#pragma once

#include <span>
#include <vector>

namespace rib {

/// The CPUs that the calling thread may run on, in ascending order.
std::vector<int> allowed_cpus();
/// Confines the calling thread, and what it starts later, to these CPUs.
void pin_to(std::span<const int> cpus);
inline void pin_to(int cpu) { pin_to(std::span(&cpu, 1)); }

}  // namespace rib
