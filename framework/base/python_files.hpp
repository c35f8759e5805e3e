#pragma once

// What the supervisor and the runtime must agree on about Python.

#include <filesystem>

namespace rib {

inline bool is_python(const std::filesystem::path& file) {
  return file.extension() == ".py" || file.extension() == ".PY";
}

/// The module whose import hands an interpreter to the runtime, and the program that does so. It
/// first takes the current folder off the path, where a file could hide a module that the runtime imports.
inline constexpr const char* python_entry = "_rib";
inline constexpr const char* python_program = "import sys; sys.path[:] = filter(None, sys.path); import _rib";

}  // namespace rib
