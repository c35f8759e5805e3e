#include "build/source_map.hpp"

#include <dwarf.h>
#include <fmt/format.h>

namespace rib::build {
namespace {

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string line_of_call(Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return "";
  const char* const file = dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr);
  return file != nullptr ? fmt::format("{}:{}", file, number_in(call, DW_AT_call_line)) : "";
}

}  // namespace

SourceMap::SourceMap(Dwarf* information, std::uint64_t bias) : bias_(bias) {
  Dwarf_Die unit{};
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(information, next, &next, nullptr, nullptr, &unit, nullptr) == 0;)
    add_stretches(unit, units_);
}

void SourceMap::add_stretches(Dwarf_Die entry, Stretches& stretches) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &begin, &end)) > 0;)
    stretches.try_emplace(begin, Stretch{end, entry});
}

Dwarf_Die* SourceMap::find(Stretches& stretches, std::uint64_t address) const {
  const auto after = stretches.upper_bound(address - bias_);
  if (after == stretches.begin() || address - bias_ >= std::prev(after)->second.end) return nullptr;
  return &std::prev(after)->second.entry;
}

std::string SourceMap::line_at(std::uint64_t address) {
  Dwarf_Die* const unit = find(units_, address);
  if (unit == nullptr) return "";
  Dwarf_Line* const line = dwarf_getsrc_die(unit, address - bias_);
  const char* const file = dwarf_linesrc(line, nullptr, nullptr);
  int number = 0;
  return file != nullptr && dwarf_lineno(line, &number) == 0 ? fmt::format("{}:{}", file, number) : "";
}

void SourceMap::read_functions(Dwarf_Die parent, const std::string& scope) {
  Dwarf_Die entry{};
  for (int end = dwarf_child(&parent, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      add_stretches(entry, functions_);
      if (!scope.empty()) scopes_[entry.addr] = scope;
    } else if (tag != DW_TAG_namespace && tag != DW_TAG_class_type && tag != DW_TAG_structure_type &&
               tag != DW_TAG_union_type && tag != DW_TAG_lexical_block) {
      continue;
    }
    const char* const name = dwarf_diename(&entry);
    if (dwarf_haschildren(&entry) > 0) read_functions(entry, name != nullptr ? scope + name + "::" : scope);
  }
}

// A function that only its own source can see may have no name for the linker.
std::string SourceMap::name_of(Dwarf_Die function) const {
  Dwarf_Attribute attribute{};
  if (const char* const linked =
          dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute)))
    return Symbol{.mangled = linked}.readable();
  const char* const name = dwarf_diename(&function);
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    if (dwarf_attr(&function, link, &attribute) != nullptr) dwarf_formref_die(&attribute, &function);
  }
  const auto scope = scopes_.find(function.addr);
  return (scope != scopes_.end() ? scope->second : "") + (name != nullptr ? name : "unnamed");
}

std::vector<InlinedCall> SourceMap::inlined_at(std::uint64_t address) {
  Dwarf_Die* const unit = find(units_, address);
  if (unit == nullptr) return {};
  if (read_units_.insert(unit->addr).second) read_functions(*unit, "");
  Dwarf_Die* const function = find(functions_, address);
  std::vector<InlinedCall> calls;
  Dwarf_Die entry{};
  for (int end = function != nullptr ? dwarf_child(function, &entry) : 1; end == 0;) {
    const bool holds_it = dwarf_haspc(&entry, address - bias_) > 0;
    if (holds_it && dwarf_tag(&entry) == DW_TAG_inlined_subroutine)
      calls.push_back({name_of(entry), line_of_call(*unit, entry)});
    end = holds_it ? dwarf_child(&entry, &entry) : dwarf_siblingof(&entry, &entry);
  }
  return calls;
}

}  // namespace rib::build
