#pragma once

// What can be known of a program before it runs.

#include <filesystem>
#include <optional>
#include <string>

namespace rib::profile {

/// The executable file that a command's first word names, as a shell would find it.
std::optional<std::filesystem::path> find_program(const std::string& word);

/// Why no library can be preloaded into it, or into a script's interpreter, with the remedy. Empty if one
/// can.
std::string why_invisible(const std::filesystem::path& program);

/// The file for a command's first word. Throws InputError unless a library can be preloaded into it.
std::filesystem::path program_to_enter(const std::string& word);

}  // namespace rib::profile
