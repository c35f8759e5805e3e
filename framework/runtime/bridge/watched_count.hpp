#pragma once

#include <cstdint>

#include "base/files.hpp"

namespace rib::bridge {

/// A number that tells whether anybody has read it. It lies alone at the end of a page of a file, which is
/// written through the file, so the page enters this process's page table only with a read. A page of
/// ordinary memory follows, so the number can be the first member of an object.
class WatchedCount {
 public:
  WatchedCount();
  WatchedCount(const WatchedCount&) = delete;
  WatchedCount& operator=(const WatchedCount&) = delete;
  ~WatchedCount();

  void set(std::int64_t value) const;
  [[nodiscard]] void* address() const;
  /// Forgets the uses so far.
  void watch() const;
  /// Also true where the kernel does not tell, which is the safe answer.
  [[nodiscard]] bool was_read() const;

 private:
  FileDescriptor file_;
  std::optional<FileDescriptor> page_table_;
  void* page_ = nullptr;
};

}  // namespace rib::bridge
