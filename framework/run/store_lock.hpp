#pragma once

#include <filesystem>

#include "base/files.hpp"

namespace rib {

/// Lets one command at a time measure into a store. Two would slow each other down, and two that resume would
/// both add the same runs. Readers do not take it. It ends with its process, however that ends.
class StoreLock {
 public:
  explicit StoreLock(const std::filesystem::path& store);
  [[nodiscard]] bool try_to_take() const;

 private:
  FileDescriptor file_;
};

}  // namespace rib
