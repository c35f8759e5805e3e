#pragma once

#include <cctype>
#include <string_view>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "plan/quantity.hpp"

namespace rib {

/// A degree of usage: a number, which need not be whole, or a size with a unit.
inline double parse_degree(std::string_view text) {
  if (names_cache(text)) {
    throw InputError("a model may be of another machine, so '" + one_line(text) +
                     "' cannot name a cache; write a size, such as 512KiB");
  }
  const std::string_view trimmed = trim(text);
  const bool has_unit = !trimmed.empty() && std::isalpha(static_cast<unsigned char>(trimmed.back())) != 0;
  return has_unit ? static_cast<double>(parse_size(text, {})) : parse_number(text);
}

}  // namespace rib
