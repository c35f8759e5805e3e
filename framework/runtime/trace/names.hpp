#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/trace/footprint.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace rib::trace {

/// Names the addresses of a footprint, from its files' symbols and any installed debugging information.
class Names {
 public:
  struct Symbol {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::string mangled;

    [[nodiscard]] std::string readable() const;
  };

  /// The footprint must outlive it.
  explicit Names(const Footprint& footprint);

  /// The function or variable that holds the address. Null if the file does not say, as when it is stripped.
  const Symbol* symbol_at(std::uint64_t address);
  /// Such as ".got". Empty if unknown.
  std::string section_at(std::uint64_t address);
  /// "file.cpp:12", with the folder that the compiler recorded. Empty if unknown, or in the meter.
  std::string source_at(std::uint64_t address);

 private:
  struct Module {
    Dwfl_Module* handle = nullptr;  ///< null if the file cannot be read
    std::vector<Symbol> symbols;    ///< in the order of their addresses
  };

  const Module& module_at(std::uint64_t address);

  const Footprint& footprint_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  std::map<const LoadedFile*, Module> modules_;
};

}  // namespace rib::trace
