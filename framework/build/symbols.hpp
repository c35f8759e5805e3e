#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Dwfl;
struct Dwfl_Module;

namespace rib::build {

struct Symbol {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string mangled;
  bool is_function = false;
  bool is_indirect = false;  ///< its code only chooses the function that is called by this name

  [[nodiscard]] std::string readable() const;
};

struct InlinedCall {
  std::string function;  ///< readable
  std::string source;    ///< of the call, as in `source_at`
};

class SourceMap;

/// What a program or library says of its addresses, with any debugging information that is installed for it.
/// One that is missing or damaged says less, and gives no error.
class Symbols {
 public:
  /// `bias` is what its loading has added to the file's own addresses.
  explicit Symbols(const std::filesystem::path& file, std::uint64_t bias = 0);

  /// Functions and variables, in the order of their addresses. Of several names for one, the shortest is
  /// first, which is usually the public one.
  [[nodiscard]] const std::vector<Symbol>& all() const { return all_; }
  /// The one that holds the address. Null if the file does not say, as when it is stripped.
  [[nodiscard]] const Symbol* at(std::uint64_t address) const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  /// Such as ".got". Empty if unknown.
  [[nodiscard]] std::string section_at(std::uint64_t address) const;
  /// What is loaded from there to the end of its section; empty if the file does not hold it.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address) const;
  /// "file.cpp:12", with the folder that the compiler recorded. Empty if unknown.
  std::string source_at(std::uint64_t address);
  /// The calls that the compiler has replaced by the code at this address, the outermost first.
  std::vector<InlinedCall> inlined_at(std::uint64_t address);

 private:
  struct Section {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::string name;
    std::string_view bytes;
  };
  void read_symbols();
  void read_sections();
  SourceMap& sources();
  [[nodiscard]] const Section* section_of(std::uint64_t address) const;

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Symbol> all_;
  std::vector<Section> sections_;
  std::shared_ptr<SourceMap> sources_;  ///< once it is needed
};

}  // namespace rib::build
