#pragma once

// What an ordinary user can do to the page cache, and learn of it.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace rib {

/// The type of the mount that holds `path`, such as "ext4".
std::string file_system_of(const std::filesystem::path& path);
/// Why no file there can be read cold, whatever is asked of the kernel.
std::optional<std::string> why_never_cold(const std::filesystem::path& path);

/// `path` itself, or the regular files below it in the order of their names. Links to folders are not
/// followed. Throws if there is no such file or folder, or if it has more than `most`.
std::vector<std::filesystem::path> files_at(const std::filesystem::path& path, std::size_t most);

/// Writes the file out and asks the kernel to drop its pages, which it need not do.
void evict(const FileDescriptor& file);
/// How much of the file's first `bytes` is in the page cache, in whole pages. The kernel tells that only to
/// those who own the file or may write it.
std::optional<std::uint64_t> cached_bytes(const FileDescriptor& file, std::uint64_t bytes);

/// Leaves the first `share` of a file in the page cache, and nothing else of it. It only reads the file.
/// Returns what went wrong, with the file's name, if a check finds it otherwise.
std::optional<std::string> set_cached_share(const std::filesystem::path& path, double share);

/// What the calling thread has made devices read so far. It stays 0 on a kernel that does not count.
std::uint64_t fetched_bytes();

}  // namespace rib
