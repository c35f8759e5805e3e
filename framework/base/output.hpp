#pragma once

// The one way to write a file for the user. No output replaces a store, or anything that the command reads.
// These functions throw InputError, and may come in any order.

#include <filesystem>
#include <string_view>

namespace rib {

/// Says that this command reads the file, or keeps its results there.
void declare_input(const std::filesystem::path& path);
/// Says that it will write the file, and checks that it can.
void declare_output(const std::filesystem::path& path);
/// Declares it, and replaces it in one step.
void write_output(const std::filesystem::path& path, std::string_view text);

}  // namespace rib
