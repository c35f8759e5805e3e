#pragma once

#include <filesystem>
#include <functional>

#include "plan/registry.hpp"
#include "platform/topology.hpp"
#include "probe/costs.hpp"

namespace rib {

/// Runs built-in workloads on the calling thread, so that the probe can time them in its quiet windows.
class LocalWorkloads {
 public:
  LocalWorkloads(Cpu cpu, std::filesystem::path scratch);

  /// A `probe::StartWorkload`. What it returns must not outlive this object.
  std::function<double()> start(const probe::CostSource& source);

 private:
  Registry registry_;
  Cpu cpu_;
  std::filesystem::path scratch_;
  double ticks_per_ns_;
};

}  // namespace rib
