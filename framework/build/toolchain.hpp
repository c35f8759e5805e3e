#pragma once

// The words of the commands that build a plug-in, and the folder that they build in.

#include <filesystem>
#include <string>
#include <vector>

#include "base/process.hpp"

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

inline constexpr std::string_view spare_main_archive = "libspare_main.a";
/// The folder in the cache that holds the SDK's headers, and that archive.
std::filesystem::path sdk_folder();

/// The command that would make an executable of `inputs`, without its output, and with the words of each
/// @FILE in its place. `as_c` chooses the compiler and its variables.
Words command_for(bool as_c, const Words& inputs, const Words& flags);
/// Whether a word of a command names a file to compile or link. `previous` is the word before it.
bool is_input(const std::string& word, const std::string& previous);
/// What is left of a command without its inputs, and without the options that only the linker takes.
Words without_linking(const Words& command);

/// Throws InputError if there is no such compiler, or with its errors about `sources`.
ProcessResult run_compiler(const Words& command, const std::string& sources);

/// A file that is being built. It is removed unless it is kept.
class Draft {
 public:
  Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Moves it to this place in the cache, in one step.
  void keep_as(const std::filesystem::path& kept) const;

 private:
  std::filesystem::path path_;
};

/// Where the cache keeps what this hash stands for.
std::filesystem::path kept_path(std::uint64_t hash);

}  // namespace rib::build
