#pragma once

// The words of the commands that build a plug-in.

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "build/cache.hpp"

namespace rib::build {

using Words = std::vector<std::string>;

bool is_c(const std::filesystem::path& path);
/// Whether the file's name says that it is C++ or C.
bool is_source(const std::filesystem::path& path);

/// Splits as a shell would, but runs nothing. `where` is for the message of its InputError.
Words words_of(std::string_view text, std::string_view where);
/// What the source's own `// rib-flags:` lines ask for.
Words flags_in(const std::filesystem::path& source);
/// The flags of the command line. They follow a source's own, in every plug-in that this process compiles.
Words& given_flags();

/// The command that would make an executable of `inputs`, without its output, and with the words of each
/// @FILE in its place. `as_c` chooses the compiler and its variables.
Words command_for(bool as_c, const Words& inputs, const Words& flags);
/// Whether a word of a command names a file to compile or link. `previous` is the word before it.
bool is_input(const std::string& word, const std::string& previous);
/// What is left of a command without its inputs, and without the options that only the linker takes.
Words without_linking(const Words& command);

/// Throws InputError if there is no such compiler, or with its errors about `sources`.
ProcessResult run_compiler(const Words& command, const std::string& sources);

}  // namespace rib::build
