#pragma once

// RIB reads memory that the workload may have unmapped, and walks stacks that may be in no state to be
// walked. A fault there must not end the process.

#include <csetjmp>
#include <cstdint>
#include <optional>

namespace rib::trace {

struct FaultGuard {
  /// Call it once, before any `fault_in`. A fault of the workload still goes to the workload's own handler.
  static void install();

  /// Where `work` faulted, if it did. It is then cut short, so it must own nothing.
  template <class Work>
  static std::optional<std::uint64_t> fault_in(Work work) {
    if (sigsetjmp(resume, 0) != 0) return fault;
    is_guarding = true;
    work();
    is_guarding = false;
    return std::nullopt;
  }

  static inline sigjmp_buf resume;
  static inline volatile std::uint64_t fault = 0;
  static inline thread_local volatile bool is_guarding = false;
};

}  // namespace rib::trace
