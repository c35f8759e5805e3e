#pragma once

// What the kernel can tell an ordinary user about a file and the place where it lies.

#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/files.hpp"

namespace rib::files {

inline constexpr std::uint64_t sector_bytes = 512;

/// The multiple that O_DIRECT needs of offsets and lengths in a file. For a folder it is found with a
/// short-lived one. Throws if the file system has no direct I/O.
std::uint64_t direct_alignment_bytes(const std::filesystem::path& place);

/// The contiguous pieces that the file has on its device, if the file system tells.
std::optional<std::uint64_t> extents_of(const FileDescriptor& file);

}  // namespace rib::files
