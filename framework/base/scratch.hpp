#pragma once

// The one way to own a temporary folder.

#include <sys/types.h>

#include <filesystem>

#include "base/files.hpp"

namespace rib {

/// A new folder, which is removed with all that it holds. If RIB is killed, a janitor process removes it once
/// the last `Child` has ended. If that is killed too, a later command knows the folder by its unlocked mark.
class Scratch {
 public:
  explicit Scratch(const std::filesystem::path& parent);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// It is canonical.
  [[nodiscard]] std::filesystem::path path() const;

  static void clear_abandoned(const std::filesystem::path& parent);

 private:
  /// It waits for the end of a pipe.
  struct Janitor {
    explicit Janitor(const std::filesystem::path& folder);
    Janitor(const Janitor&) = delete;
    Janitor& operator=(const Janitor&) = delete;
    ~Janitor();

    FileDescriptor lifeline;
    pid_t id = 0;
  };

  std::filesystem::path folder_;
  Janitor janitor_;
  FileDescriptor mark_;
};

/// Removes a folder with all that a program has left in it, even in folders that it has made read-only. It
/// follows no link.
void remove_tree(const std::filesystem::path& folder, std::error_code& error);

}  // namespace rib
