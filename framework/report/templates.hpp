#pragma once

#include <span>

#include "base/embedded.hpp"

namespace rib {

/// The gnuplot template and the page's style sheet, compiled in.
std::span<const EmbeddedFile> report_templates();

}  // namespace rib
