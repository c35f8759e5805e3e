#pragma once

// The program could write anything into an arena, so these keep within its bounds.

#include <algorithm>
#include <string>
#include <string_view>

#include "profile/arena.hpp"

namespace rib::profile {

inline std::size_t slot_count(const Arena& arena) {
  return std::min<std::size_t>(arena.used_slots, most_threads);
}

inline std::size_t name_count(const Arena& arena) {
  return std::min<std::size_t>(std::size_t{first_given_name} + arena.used_names, most_names);
}

inline std::string text_of(const Arena& arena, const Name& name) {
  const std::string_view all(arena.texts.data(), arena.texts.size());
  return std::string(all.substr(std::min<std::size_t>(name.text_at, all.size()), name.text_bytes));
}

}  // namespace rib::profile
