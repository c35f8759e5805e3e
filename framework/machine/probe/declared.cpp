#include "machine/probe/declared.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "base/text.hpp"

namespace rib::probe {
namespace {

constexpr std::uint32_t bits(std::uint32_t word, unsigned first, unsigned count) {
  return word >> first & ((1U << count) - 1);
}

/// AMD. Intel leaves these fields zero.
DeclaredTlbs from_extended_leaves(const Cpuid& cpuid) {
  const CpuidRegisters first = cpuid(0x8000'0005, 0);
  const CpuidRegisters second = cpuid(0x8000'0006, 0);
  if (!first || !second) return {};
  const CpuidRegisters features = cpuid(0x8000'0021, 0);
  const std::uint32_t dtlb1 = bits((*first)[1], 16, 8);
  const std::uint32_t dtlb2 = bits((*second)[1], 16, 12);
  // Recent cores count the second level in units of 32. A hypervisor may hide the bit that says so, which
  // leaves a second level hardly larger than the first.
  const bool in_units = (features && bits((*features)[0], 14, 1) != 0) || dtlb2 < 2 * dtlb1;
  return {dtlb1, in_units ? 32 * dtlb2 : dtlb2, bits((*first)[1], 0, 8)};
}

/// Recent Intel cores: a subleaf for each structure.
DeclaredTlbs from_translation_leaf(const Cpuid& cpuid) {
  enum Type : std::uint32_t { data = 1, instruction = 2, unified = 3, load_only = 4 };
  DeclaredTlbs tlbs;
  const CpuidRegisters head = cpuid(0x18, 0);
  for (std::uint32_t subleaf = 0; head && subleaf <= std::min((*head)[0], 63U); ++subleaf) {
    const auto [eax, ebx, sets, edx] = cpuid(0x18, subleaf).value();
    if (bits(ebx, 0, 1) == 0) continue;  // not for 4 KiB pages
    const std::uint32_t entries = bits(ebx, 16, 16) * sets;
    const std::uint32_t type = bits(edx, 0, 5);
    const std::uint32_t level = bits(edx, 5, 3);
    if (level == 1 && (type == data || type == load_only)) tlbs.dtlb1 += entries;
    if (level == 1 && type == instruction) tlbs.itlb1 += entries;
    if (level == 2 && (type == data || type == unified)) tlbs.dtlb2 += entries;
  }
  return tlbs;
}

/// Older Intel cores: a byte for each structure. These are the ones of the Core and Xeon lines.
DeclaredTlbs from_descriptors(const Cpuid& cpuid) {
  static const std::map<std::uint32_t, DeclaredTlbs> meanings = {
      {0x03, {.dtlb1 = 64}},   {0xb2, {.itlb1 = 64}},   {0xb5, {.itlb1 = 64}}, {0xb6, {.itlb1 = 128}},
      {0xc1, {.dtlb2 = 1024}}, {0xc3, {.dtlb2 = 1536}}, {0xca, {.dtlb2 = 512}}};
  DeclaredTlbs tlbs;
  for (const std::uint32_t word : cpuid(2, 0).value_or(std::array<std::uint32_t, 4>{})) {
    for (unsigned first = 0; first < 32 && bits(word, 31, 1) == 0; first += 8) {
      const auto meaning = meanings.find(bits(word, first, 8));
      if (meaning == meanings.end()) continue;
      tlbs.dtlb1 += meaning->second.dtlb1;
      tlbs.dtlb2 += meaning->second.dtlb2;
      tlbs.itlb1 += meaning->second.itlb1;
    }
  }
  return tlbs;
}

std::string contradiction(const Property& finding, double l2_bytes) {
  // Less is usual, since the L3 is shared. One that takes only the L2's victims adds to the L2.
  if (finding.quantity == "l3_usable")
    return *finding.low > *finding.declared + l2_bytes ? "more than the declared size" : "";
  if (finding.is_range) {
    const bool encloses = finding.low <= finding.declared && finding.declared <= finding.high;
    return encloses ? "" : "the declared value lies outside the range";
  }
  if (finding.unit == "entries" && finding.measured == 2 * finding.declared.value_or(0)) {
    return "twice the declared value, which may be one hardware thread's half";
  }
  return finding.measured == finding.declared ? "" : "differs from the declared value";
}

}  // namespace

DeclaredTlbs declared_tlbs(const Cpuid& cpuid) {
  for (const auto source : {from_extended_leaves, from_translation_leaf, from_descriptors}) {
    if (const DeclaredTlbs tlbs = source(cpuid); tlbs != DeclaredTlbs{}) return tlbs;
  }
  return {};
}

void add_declared(Result& result, std::span<const Cache> caches, const DeclaredTlbs& tlbs) {
  std::map<std::string, double> declared = {
      {"dtlb1_entries", tlbs.dtlb1}, {"dtlb2_entries", tlbs.dtlb2}, {"itlb1_entries", tlbs.itlb1}};
  for (const Cache& cache : caches) {
    const std::string name = lower_case(cache.name);
    declared[name + (name == "l3" ? "_usable" : "_size")] = static_cast<double>(cache.bytes);
    declared[name + "_ways"] = cache.ways;
    if (name == "l1d") declared["line_size"] = cache.line_bytes;
  }
  for (Property& finding : result.findings) {
    if (declared[finding.quantity] <= 0) continue;
    finding.declared = declared[finding.quantity];
    if (finding.measured) finding.reason = contradiction(finding, declared["l2_size"]);
  }
}

}  // namespace rib::probe
