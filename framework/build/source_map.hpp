#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "build/symbols.hpp"

namespace rib::build {

/// What a file's debugging information says of its code. The library's own searches need .debug_aranges,
/// which Clang does not write, and read a whole compiled source for each address.
class SourceMap {
 public:
  /// `information` may be null, and must outlive it.
  SourceMap(Dwarf* information, std::uint64_t bias);

  std::string line_at(std::uint64_t address);
  std::vector<InlinedCall> inlined_at(std::uint64_t address);

 private:
  struct Stretch {
    std::uint64_t end = 0;
    Dwarf_Die entry{};
  };
  using Stretches = std::map<std::uint64_t, Stretch>;  ///< by their beginning

  static void add_stretches(Dwarf_Die entry, Stretches& stretches);
  Dwarf_Die* find(Stretches& stretches, std::uint64_t address) const;
  void read_functions(Dwarf_Die parent, const std::string& scope);
  [[nodiscard]] std::string name_of(Dwarf_Die function) const;

  std::uint64_t bias_;
  Stretches units_;
  std::set<const void*> read_units_;
  Stretches functions_;                        ///< of those
  std::map<const void*, std::string> scopes_;  ///< such as "Parser::", by the entry that declares a function
};

}  // namespace rib::build
