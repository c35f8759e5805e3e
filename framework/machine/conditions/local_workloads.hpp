#pragma once

#include <filesystem>
#include <functional>

#include "base/scratch.hpp"
#include "machine/probe/costs.hpp"
#include "plan/registry.hpp"
#include "platform/topology.hpp"
#include "runtime/instance.hpp"

namespace rib {

/// A built-in workload that runs on the calling thread, with all that it borrows.
class LocalWorkload : detail::Host {
 public:
  LocalWorkload(const Stage& stage, const Cpu& cpu, const std::filesystem::path& scratch,
                double ticks_per_ns);

  const detail::Ledger& run() { return instance_->run(); }

 private:
  std::filesystem::path scratch() override { return folder_; }
  std::optional<std::string> recall(std::string_view /*key*/) override { return std::nullopt; }
  void remember(std::string_view /*key*/, std::string_view /*value*/) override {}
  void warn(std::string_view /*flag*/) override {}
  std::optional<int> other_core() override { return other_core_; }

  std::optional<int> other_core_;
  std::filesystem::path folder_;
  std::optional<Scratch> scratch_;
  std::optional<Instance> instance_;
};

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
