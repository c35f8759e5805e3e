#pragma once

// Numbers for regions, locks and programs, which all processes share. rib makes words of them afterwards.

#include <string_view>

#include "profile/arena.hpp"

namespace rib::profile {

NameId name_region(std::string_view text);
/// A lock in a file's data is named by its address, and any other by the code at `caller`.
NameId name_lock(const void* lock, bool read_write, Origin origin, const void* caller);
void name_program(const char* path, Origin origin);

}  // namespace rib::profile
