#pragma once

// The folders in which RIB builds, and keeps what it has built.

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace rib::build {

inline constexpr std::string_view spare_main_archive = "libspare_main.a";
/// Beyond this, a command that has the cache to itself removes what was used longest ago.
inline constexpr std::uintmax_t most_cache_bytes = std::uintmax_t{1} << 30;

/// The folder in the cache that holds the SDK's headers, and that archive.
std::filesystem::path sdk_folder();
/// Where the cache keeps what this hash stands for, in a folder that counts as used now.
std::filesystem::path kept_path(std::uint64_t hash, std::string_view name);
/// Moves a file to such a place, in one step.
void keep_as(const std::filesystem::path& draft, const std::filesystem::path& kept);

/// A folder that ends with this process. It lies in the cache, since code in the system's temporary folder
/// often may not be run.
std::filesystem::path work_folder();
/// A name in that folder that has not been given out before.
std::filesystem::path new_work_path();

}  // namespace rib::build
