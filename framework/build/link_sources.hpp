#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace rib::build {

struct LinkedPlugin {
  std::filesystem::path source;  ///< the one that it is named after, as it was given
  std::filesystem::path object;
};

/// Builds the plug-ins that several sources make up. One that registers nothing and has no `main` is linked
/// into each. The others are a plug-in each, except that Google Benchmark sources make one suite if just one
/// of them has a `main`, or if they do not link apart. Throws InputError with the compiler's own words.
std::vector<LinkedPlugin> link_sources(std::span<const std::filesystem::path> sources);

}  // namespace rib::build
