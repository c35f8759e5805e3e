#pragma once

// Long text would push a plot out of its picture.

#include <span>
#include <string>
#include <vector>

namespace rib {

/// Each name keeps its two ends, and the places at which it first differs from the others, with as much
/// around them as fits into `most_bytes`. Three dots stand for what is left out.
std::vector<std::string> shortened_apart(std::span<const std::string> names, std::size_t most_bytes);

inline std::string shortened(const std::string& text, std::size_t most_bytes) {
  return shortened_apart({&text, 1}, most_bytes).front();
}

}  // namespace rib
