#pragma once

// From sources to a plug-in.

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "build/toolchain.hpp"

namespace rib::build {

/// One source, and the command that compiles it, without the source and the output.
struct Unit {
  std::filesystem::path source;
  Words command;
};

/// How a plug-in is built.
struct Recipe {
  Words command;                      ///< that would do it in one step, without its output
  std::map<std::size_t, Unit> units;  ///< by the word of `command` that names the source
};

/// A file in the cache, and those that it was made from.
struct Product {
  std::filesystem::path file;
  std::set<std::filesystem::path> inputs;
};

/// `step` is such as {"-c"}. The source is always preprocessed, and compiled only if that, the flags or the
/// compiler give something new. These functions throw InputError with the compiler's own words.
Product compile(const Unit& unit, const Words& step);
/// Links `objects`, one for each unit, in the place of the sources.
Product link(const Recipe& recipe, const Words& objects, const Words& flags,
             const std::filesystem::path& output);

/// The flags that make an executable a plug-in.
Words executable_flags();

/// `own_flags` are those of the sources' `// rib-flags:`, which the given flags follow.
Recipe recipe_for(bool as_c, const Words& sources, const Words& own_flags);
/// Builds an executable, and remembers how.
std::filesystem::path build_executable(const Recipe& recipe);
/// The executable of one source, which is built once in a process.
std::filesystem::path build_source(const std::filesystem::path& source);

struct Built {
  Recipe recipe;
  std::set<std::filesystem::path> inputs;  ///< sources, headers, archives and libraries
};
/// Null unless this process built the executable.
const Built* how_built(const std::filesystem::path& executable);
/// The same code as a shared object, which can join another plug-in's process. It is built once in a process.
std::filesystem::path build_shared_object(const std::filesystem::path& executable);

}  // namespace rib::build
