#pragma once

// What the supervisor and the runtime must agree on about Python.

#include <filesystem>

namespace rib {

inline bool is_python(const std::filesystem::path& file) {
  return file.extension() == ".py" || file.extension() == ".PY";
}

/// The module whose import hands an interpreter to the runtime, and the program that does so.
inline constexpr const char* python_entry = "_rib";
inline constexpr const char* python_program = "import _rib";

}  // namespace rib
