#pragma once

#include <algorithm>
#include <rib/declaration.hpp>
#include <string>
#include <vector>

#include "plan/registry.hpp"

namespace rib {

/// The `placement` of an interferer that takes turns with the measured workload on its CPU.
inline constexpr std::string_view interleaved = "interleaved";

/// A workload with a value for each of its parameters.
struct Stage {
  std::string name;  ///< "measure", "baseline", "interfere1", ...
  const WorkloadType* type = nullptr;
  std::vector<Value> values;
  std::string placement;  ///< empty unless it interferes

  [[nodiscard]] bool interferes() const { return !placement.empty(); }
  [[nodiscard]] bool runs_alongside() const { return interferes() && placement != interleaved; }
  [[nodiscard]] Setup setup(std::uint64_t seed, detail::Host& host) const {
    return {type->declaration, values, interferes() ? Role::interfering : Role::measured, seed, host};
  }
};

/// One combination of a sweep.
struct Point {
  std::vector<Stage> stages;  ///< the measured one, the interferers in order, and then any baseline

  [[nodiscard]] const Stage& measured() const { return stages.front(); }
  [[nodiscard]] bool has_own_baseline() const { return stages.size() > 1 && !stages.back().interferes(); }
  /// Whether nothing but interleaved workloads comes between its samples.
  [[nodiscard]] bool only_takes_turns() const {
    return !has_own_baseline() && std::ranges::none_of(stages, &Stage::runs_alongside);
  }
};

}  // namespace rib
