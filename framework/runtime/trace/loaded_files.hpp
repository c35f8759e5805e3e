#pragma once

// What a process must tell of itself, so that another can name its addresses.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace rib::trace {

/// A program or library, as it is loaded.
struct LoadedFile {
  std::string path;
  std::uint64_t bias = 0;  ///< what is added to the file's own addresses
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Those of this process.
std::vector<LoadedFile> loaded_files();
/// Null for the heap, the stack and generated code.
const LoadedFile* file_with(std::span<const LoadedFile> files, std::uint64_t address);
/// Where the function with this address begins, by the unwinding tables, which even a stripped file has. 0 if
/// they do not say.
std::uint64_t function_at(std::uint64_t address);

}  // namespace rib::trace
