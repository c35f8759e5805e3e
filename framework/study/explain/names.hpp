#pragma once

// The addresses of a measuring process, in the user's terms.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "build/symbols.hpp"
#include "runtime/trace/loaded_files.hpp"

namespace rib::explain {

/// An address, with the file that it lies in, if any.
struct Site {
  const trace::LoadedFile* file = nullptr;
  std::uint64_t address = 0;

  /// As the file numbers it, which is the same in every process.
  [[nodiscard]] std::uint64_t offset() const { return file != nullptr ? address - file->bias : 0; }
};

/// A function that is running, or waits for one that it has called.
struct Call {
  std::string name;
  std::string library;  ///< the file's last name
  std::string source;   ///< the line that it has reached, if that is known
};

/// The files must still be there. Each is read once.
class Names {
 public:
  /// Its addresses are the file's own.
  const build::Symbol* symbol_at(Site site) { return file_of(site).symbols.at(site.offset()); }
  std::string library_at(Site site) { return file_of(site).name; }
  /// For what has no symbol: ".got of libc.so.6".
  std::string section_name(Site site);
  std::string source_at(Site site);
  /// `function` is where that begins, which names it if no symbol does.
  std::string function_name(Site site, std::uint64_t function);
  /// That function, and then those that were inlined at this place. They last as long as this does.
  const std::vector<Call>& calls_at(Site site, std::uint64_t function);

 private:
  struct File {
    build::Symbols symbols;
    std::string name;
    std::map<std::uint64_t, std::vector<Call>> calls = {};  ///< by offset
  };

  File& file_of(Site site);

  std::map<std::string, File> files_;
};

/// Without parameters and anonymous namespaces, and cut to fit a table.
std::string short_name(const std::string& name);
/// The same for a function, which also loses the type that it returns.
std::string short_function_name(const std::string& name);

}  // namespace rib::explain
