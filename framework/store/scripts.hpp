#pragma once

#include <span>

#include "base/embedded.hpp"

namespace rib {

/// The .sql files of this folder, compiled in.
std::span<const EmbeddedFile> store_scripts();

}  // namespace rib
