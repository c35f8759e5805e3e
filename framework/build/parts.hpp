#pragma once

// The files that `rib` carries within it, so that it works wherever it is copied.

#include <span>

#include "base/embedded.hpp"

namespace rib {

/// Under the names by which they are included.
std::span<const EmbeddedFile> sdk_headers();
/// The runtime, its modules, the program that hosts a shared object, and the archive with a spare `main`.
std::span<const EmbeddedFile> runtime_parts();

}  // namespace rib
