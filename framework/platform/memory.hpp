#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace rib {

/// What can be allocated without swapping or passing a control group's limit. Tests pass another `root`.
std::uint64_t available_memory_bytes(const std::filesystem::path& root = "/");

/// The system's policy for transparent huge pages: "always", "madvise", "never" or "unsupported".
std::string huge_page_policy();
/// How much of this process's memory lies in huge pages.
std::uint64_t huge_bytes_of_process();
/// The same for the one mapping that begins at `start`.
std::uint64_t huge_bytes_at(const void* start);

}  // namespace rib
