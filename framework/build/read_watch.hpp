#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "base/files.hpp"

namespace rib::build {

/// Tells which of some files were read, by any process. It throws InputError if it could miss one.
class ReadWatch {
 public:
  /// A file, or those that lie directly in a folder.
  void add(const std::filesystem::path& path);
  /// A file that may be read any number of times, or be open for writing too. It is reported only once.
  void add_once(const std::filesystem::path& file);
  /// Those that were read since the last call. One of `add` counts when it is closed.
  std::set<std::filesystem::path> take();

 private:
  void add_watch(const std::filesystem::path& path, std::uint32_t mask);

  FileDescriptor events_;
  std::map<int, std::filesystem::path> paths_;
};

}  // namespace rib::build
