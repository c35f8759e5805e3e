#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/cache_folder.hpp"
#include "base/errors.hpp"

namespace rib::build {

/// A new folder that is removed with all that it holds. It lies in the cache folder, since code in the
/// system's temporary one often may not be run.
class OwnFolder {
 public:
  OwnFolder() {
    std::error_code reported_below;
    std::filesystem::create_directories(cache_folder(), reported_below);
    std::string name = cache_folder() / "ab-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw_errno("set XDG_CACHE_HOME to a writable folder; " + name);
    path_ = std::filesystem::canonical(name);
  }
  OwnFolder(const OwnFolder&) = delete;
  OwnFolder& operator=(const OwnFolder&) = delete;
  ~OwnFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace rib::build
