#pragma once

#include <cstdlib>
#include <filesystem>

namespace rib {

/// Where RIB keeps what it could make again. It need not exist, and without a home it cannot.
inline std::filesystem::path cache_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::path(cache) / "rib";
  return std::filesystem::path(home != nullptr ? home : "/dev/null") / ".cache" / "rib";
}

}  // namespace rib
