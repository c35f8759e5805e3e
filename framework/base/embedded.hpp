#pragma once

#include <span>
#include <string_view>

namespace rib {

/// A text file that the build compiled in (see `rib_embed`), so that `rib` works wherever it is copied.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace rib
