#pragma once

#include <filesystem>

namespace rib::program {

/// Removes a folder with all that a program has left in it, even in folders that it has made read-only. It
/// follows no link.
inline void remove_tree(const std::filesystem::path& folder, std::error_code& error) {
  namespace fs = std::filesystem;
  const auto open_up = [](const fs::path& path) {
    std::error_code ignored;  // the removal reports what stays in its way
    if (fs::is_directory(fs::symlink_status(path, ignored)))
      fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  };
  fs::remove_all(folder, error);
  if (!error) return;
  open_up(folder);
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    open_up(entry->path());
  fs::remove_all(folder, error);
}

}  // namespace rib::program
