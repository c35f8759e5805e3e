#pragma once

#include <cstdint>
#include <memory_resource>
#include <rib/detail/ledger.hpp>
#include <vector>

#include "runtime/trace/footprint.hpp"

namespace rib::trace {

/// What the timed segments of one call did, step by step.
struct Steps {
  /// An instruction, or an access by the instruction before it.
  struct Entry {
    enum class Kind : std::uint8_t { instruction, data, stack };

    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    Kind kind = Kind::instruction;
    bool is_branch = false;
  };

  explicit Steps(std::pmr::memory_resource* memory) : entries(memory) {}

  std::pmr::vector<Entry> entries;
  End end = End::complete;
  std::uint64_t executed = 0;
  std::uint64_t system_calls = 0;
  std::uint64_t vector_bytes = 0;
  Ticks deadline = 0;
  std::uint64_t stack_top = 0;  ///< an address above the frames of the call
};

/// While it lives, this thread can be single-stepped. A meter that is given it in place of counters steps
/// through its segments, so plug-ins need no support for tracing. Only one may exist at a time.
class Stepper : public detail::Counters {
 public:
  explicit Stepper(Steps& steps);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() override;

  /// The meter calls it at each end of a segment.
  void read(Counts& counts) override;
};

}  // namespace rib::trace
