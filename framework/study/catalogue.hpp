#pragma once

// Prints what there is to measure.

#include <span>
#include <string>

#include "report/table.hpp"

namespace rib {

/// The built-in ones, and those of these plug-ins.
void list_workloads(std::span<const std::string> plugins, Format format);
void list_experiments(Format format);
/// Those that count on this CPU.
void list_counters(int cpu, Format format);

}  // namespace rib
