#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace rib::profile {

struct Symbol {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::string name;
};

/// The little that the profiler needs from a program or library. A damaged file gives less, and no error.
class ElfFile {
 public:
  /// Throws std::system_error if it cannot be read.
  explicit ElfFile(const std::filesystem::path& path);

  [[nodiscard]] bool is_elf() const;
  /// Whether it has the word size and the instruction set of `other`.
  [[nodiscard]] bool is_like(const ElfFile& other) const;
  /// The path of its dynamic loader; empty for a static program.
  [[nodiscard]] std::string interpreter() const;
  /// Functions and data, with mangled names, in the order of their addresses, one for each, with those of its
  /// installed debug file.
  [[nodiscard]] std::vector<Symbol> symbols() const;
  /// What is loaded at a symbol's address; empty if the file does not hold it.
  [[nodiscard]] std::vector<char> contents(const Symbol& symbol) const;

 private:
  template <class T>
  [[nodiscard]] std::vector<T> read(std::uint64_t offset, std::uint64_t bytes) const;
  [[nodiscard]] std::vector<Elf64_Phdr> segments() const;
  [[nodiscard]] std::vector<Elf64_Shdr> sections() const;
  [[nodiscard]] std::filesystem::path debug_file() const;
  void add_symbols(std::vector<Symbol>& found) const;

  FileDescriptor file_;
  std::uint64_t bytes_;
  Elf64_Ehdr header_{};
};

}  // namespace rib::profile
