#pragma once

#include <filesystem>
#include <span>

#include "base/embedded.hpp"

namespace rib {

/// The SDK's headers, compiled in under the names by which they are included.
std::span<const EmbeddedFile> sdk_headers();

/// Whether the file's name says that it is C++.
bool is_source(const std::filesystem::path& path);

/// Compiles a plug-in into the cache folder, once in a process, and returns the shared object. Throws
/// InputError with the compiler's own words.
std::filesystem::path compile_plugin(const std::filesystem::path& source);

}  // namespace rib
