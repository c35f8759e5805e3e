#pragma once

// Vendors' figures for the processors that the probe has been tried on. Only the benchmark knows them.

#include <map>
#include <string>

#include "machine/probe/arch/native.hpp"

namespace rib::test {

struct Published {
  std::map<std::string, double> geometry;  ///< where cpuid understates, or a hypervisor hides it
  std::map<std::string, double> front_end;
};

inline Published published_for_this_cpu() {
  const probe::CpuidRegisters signature = probe::read_cpuid(1, 0);
  if (!signature) return {};
  const std::uint32_t eax = (*signature)[0];
  const std::uint32_t family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
  const std::uint32_t model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
  if (family == 6 && model == 85) {  // Skylake; cpuid gives one thread's half of the ITLB
    return {{{"itlb1_entries", 128}},
            {{"itlb2_entries", 1536}, {"rob_entries", 224}, {"l1i_fetch_bandwidth", 16}}};
  }
  if (family == 6 && (model == 143 || model == 207)) {  // Sapphire Rapids and Emerald Rapids
    return {{{"dtlb1_entries", 96}, {"dtlb2_entries", 2048}, {"itlb1_entries", 256}},
            {{"btb_entries", 12'288},
             {"itlb2_entries", 2048},
             {"rob_entries", 512},
             {"l1i_fetch_bandwidth", 32}}};
  }
  if (family == 25 && model < 16) {  // Zen 3
    return {
        {},
        {{"btb_entries", 6656}, {"itlb2_entries", 512}, {"rob_entries", 256}, {"l1i_fetch_bandwidth", 32}}};
  }
  if (family == 26 && model < 16) return {{}, {{"itlb2_entries", 2048}, {"rob_entries", 448}}};  // Zen 5
  return {};
}

}  // namespace rib::test
