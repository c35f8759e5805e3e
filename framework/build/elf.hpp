#pragma once

// What an ELF file is, and what the dynamic loader makes of it.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rib::build {

enum class FileKind { other, static_program, program, shared_object };

/// `other` for a file that is missing, or is no ELF file.
FileKind kind_of(const std::filesystem::path& file);

/// Whether it is an ELF file for another word size or instruction set than this program's.
bool is_foreign(const std::filesystem::path& file);

/// A hash of what the file loads into memory. Its debugging information names the folder that it was compiled
/// in, which must not make it another variant.
std::uint64_t hash_code(const std::filesystem::path& file);

/// As they have signed the file.
std::string compilers_of(const std::filesystem::path& file);

/// The dynamic loader that the file asks for, or else this program's.
std::string loader_of(const std::filesystem::path& file);

/// The libraries that come with a program or a shared object, in the order in which their symbols count.
/// `environment` holds NAME=VALUE, and the loader runs in `folder`. Throws InputError with the loader's own
/// words.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& file,
                                                const std::vector<std::string>& environment = {},
                                                const std::filesystem::path& folder = ".");

}  // namespace rib::build
