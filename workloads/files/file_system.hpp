#pragma once

// What the kernel can tell an ordinary user about a file and the place where it lies.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/files.hpp"

namespace rib::files {

inline constexpr std::uint64_t sector_bytes = 512;

/// The type of the mount that holds `path`, such as "ext4".
std::string file_system_of(const std::filesystem::path& path);

/// Throws InputError if files in `folder` stay in memory whatever is asked of the kernel.
void require_cold_reads(const std::filesystem::path& folder);

/// The multiple that O_DIRECT needs of offsets and lengths in `folder`, found with a short-lived file. Throws
/// if the file system has no direct I/O.
std::uint64_t direct_alignment_bytes(const std::filesystem::path& folder);

/// Writes the file out and asks the kernel to drop its pages. Only `cached_bytes` tells whether it did.
void evict(const FileDescriptor& file);
/// How much of the file's first `bytes` is in the page cache, in whole pages.
std::uint64_t cached_bytes(const FileDescriptor& file, std::uint64_t bytes);

/// The contiguous pieces that the file has on its device, if the file system tells.
std::optional<std::uint64_t> extents_of(const FileDescriptor& file);

/// What the calling thread has made devices read so far. It stays 0 on a kernel that does not count.
std::uint64_t fetched_bytes();

}  // namespace rib::files
