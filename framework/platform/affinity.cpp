#include "platform/affinity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <array>

#include "base/errors.hpp"

namespace rib {
namespace {

// Linux is built for at most 8,192 CPUs; one cpu_set_t holds 1,024.
using CpuSets = std::array<cpu_set_t, 8>;

}  // namespace

std::vector<int> allowed_cpus() {
  CpuSets sets{};
  if (sched_getaffinity(0, sizeof sets, sets.data()) != 0) throw_errno("cannot read the CPU affinity");
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < sizeof sets * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof sets, sets.data())) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

void pin_to(std::span<const int> cpus, pid_t thread) {
  CpuSets sets{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof sets, sets.data());
  if (sched_setaffinity(thread, sizeof sets, sets.data()) != 0 && errno != ESRCH) {
    throw_errno(fmt::format("cannot move to CPU {}", fmt::join(cpus, ",")));
  }
}

}  // namespace rib
