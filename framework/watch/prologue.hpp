#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "watch/arena.hpp"

namespace rib::watch {

/// Code, and where it lies.
struct Code {
  std::uint64_t address = 0;
  std::string_view bytes;
};

/// Why this build cannot watch at all; empty if it can.
std::string why_unsupported();

/// Rewrites the instructions that a jump at the function's entry displaces. `other_parts` may branch into the
/// function, as its cold part does. Returns why that is not safe, or nothing.
std::string move_prologue(const Code& function, std::span<const Code> other_parts, Prologue& moved);

/// Fills in the filter for its key.
void make_filter(Filter& filter);
/// Of a system call.
std::string name_of_call(std::int64_t number);

}  // namespace rib::watch
