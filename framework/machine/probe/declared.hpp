#pragma once

// What the machine says about itself. It is looked up only after the search has ended.

#include <cstdint>
#include <functional>
#include <span>

#include "machine/probe/arch/native.hpp"
#include "machine/probe/result.hpp"
#include "platform/topology.hpp"

namespace rib::probe {

/// Entries for the smallest pages. Zero means not declared.
struct DeclaredTlbs {
  std::uint32_t dtlb1 = 0;
  std::uint32_t dtlb2 = 0;
  std::uint32_t itlb1 = 0;

  bool operator==(const DeclaredTlbs&) const = default;
};

using Cpuid = std::function<CpuidRegisters(std::uint32_t leaf, std::uint32_t subleaf)>;
DeclaredTlbs declared_tlbs(const Cpuid& cpuid = read_cpuid);

/// Fills in `declared`, and gives a reason to each finding that contradicts it. No measured value changes.
void add_declared(Result& result, std::span<const Cache> caches, const DeclaredTlbs& tlbs);

}  // namespace rib::probe
