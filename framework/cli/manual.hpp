#pragma once

#include <span>
#include <string>

#include "cli/arguments.hpp"

namespace rib {

/// rib(1) in roff, from the declarations that `--help` comes from.
std::string manual_page(std::span<const Command> commands);

}  // namespace rib
