#pragma once

#include <string>
#include <vector>

#include "profile/arena.hpp"

namespace rib::profile {

/// What the profile of a program that has ended is missing, each with its remedy.
std::vector<std::string> warnings_of(Arena& arena);

}  // namespace rib::profile
