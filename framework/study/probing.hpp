#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "platform/topology.hpp"
#include "report/table.hpp"

namespace rib {

struct ProbeOptions {
  Cpu cpu;
  double budget_ns = 0;
  bool front_end = false;
  bool memory = false;
  std::optional<std::filesystem::path> scratch;  ///< given if the costs are wanted
};

/// Probes one CPU, prints the answers, and adds them to a store if one is named.
void probe_machine(const ProbeOptions& options, const std::optional<std::string>& output, Format format);

}  // namespace rib
