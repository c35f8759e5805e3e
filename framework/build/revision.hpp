#pragma once

#include <string>

#include "build/own_folder.hpp"

namespace rib::build {

/// A copy of a git repository as of one revision, with its submodules. The work tree and the index are left
/// alone.
class Revision {
 public:
  /// `typed` is a file in the work tree. Throws InputError if the revision does not have it.
  Revision(const std::string& name, const std::string& typed);

  /// The same file in the copy.
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  OwnFolder folder_;
  std::string file_;
};

}  // namespace rib::build
