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
  /// Those that were closed since the last call.
  std::set<std::filesystem::path> take();

 private:
  FileDescriptor events_;
  std::map<int, std::filesystem::path> paths_;
};

}  // namespace rib::build
