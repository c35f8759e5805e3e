#pragma once

#include <filesystem>

#include "base/files.hpp"

namespace rib {

/// A folder for one worker's files. It carries a locked mark, by which a later run can tell a folder that a
/// killed RIB left from one in use, and from any other.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::filesystem::path path() const;

  static void clear_abandoned(const std::filesystem::path& parent);

 private:
  std::filesystem::path folder_;
  FileDescriptor mark_;
};

}  // namespace rib
