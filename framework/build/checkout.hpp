#pragma once

// Points the compiler at a copy of the work tree, for the sources that lie in that copy.

#include <filesystem>
#include <string>
#include <vector>

namespace rib::build {

/// The folders in an environment variable such as PATH.
std::vector<std::string> folders_in(const std::string& variable);

/// `copy` holds the files of `work_tree` as they once were. Both paths are canonical.
struct Checkout {
  std::filesystem::path copy;
  std::filesystem::path work_tree;
  std::string commit = {};  ///< abbreviated

  /// Where the copy would have a file or folder of the work tree; empty for any other path.
  [[nodiscard]] std::filesystem::path counterpart(const std::filesystem::path& path) const;
  /// A word of a compiler's command, with the copy's path in the place of each that the copy has too.
  [[nodiscard]] std::string redirected(const std::string& word) const;
  /// Flags that put the copy before the work tree's folders in CPATH, LIBRARY_PATH and LD_LIBRARY_PATH.
  [[nodiscard]] std::vector<std::string> search_flags() const;
};

void declare_checkout(const Checkout& checkout);
/// Null unless the source lies in a copy that was declared.
const Checkout* checkout_of(const std::filesystem::path& source);

}  // namespace rib::build
