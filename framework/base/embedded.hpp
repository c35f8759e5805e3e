#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rib {

/// A file that the build compiled in (see `rib_embed`), so that `rib` works wherever it is copied.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

inline std::string_view embedded_text(std::span<const EmbeddedFile> files, std::string_view name) {
  for (const EmbeddedFile& file : files) {
    if (file.name == name) return file.text;
  }
  throw std::logic_error("the build embedded no " + std::string(name));
}

}  // namespace rib
