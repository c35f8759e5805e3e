#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/files.hpp"
#include "platform/mapping.hpp"
#include "workloads/files/contents.hpp"
#include "workloads/files/schedule.hpp"

namespace rib::files {

/// Files of one size with known contents. It touches only files that it made, and removes them at its end.
class FileSet {
 public:
  struct Options {
    std::size_t files = 1;
    std::uint64_t file_bytes = 1;
    std::uint64_t call_bytes = 1;  ///< the most that one system call moves
    bool sync = false;
    bool direct = false;
  };

  FileSet(std::filesystem::path folder, const Options& options, std::uint64_t seed);
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;
  ~FileSet();

  /// Makes new empty files, in place of any earlier ones, ready for `write`.
  void create();
  /// Returns how many calls that took.
  std::uint64_t write(const Block& block);
  void flush() const;

  /// Writes the files out, and asks the kernel to drop their pages.
  void evict() const;
  /// Reads everything, and throws unless it is what was written.
  void verify();

  [[nodiscard]] std::filesystem::path path(std::size_t file) const;
  /// Waits for the file system to finish the removal, so that no later timed part pays for it.
  void remove();

 private:
  void unlink_all() noexcept;

  std::filesystem::path folder_;
  Options options_;
  Contents contents_;
  Mapping buffer_;
  std::vector<FileDescriptor> open_;  ///< one for each file that this set has made
};

}  // namespace rib::files
