#pragma once

#include <cstddef>
#include <optional>

namespace rib::probe {

/// How many random pages belong to the few colours that are known. Their share is that of the known colours
/// among all.
struct ColourTally {
  std::size_t known_colours = 0;
  std::size_t pages = 0;
  std::size_t evicted = 0;

  /// The number of colours, if a power of two is a thousand times as likely as an eighth more or less.
  [[nodiscard]] std::optional<std::size_t> power_of_two() const;
  /// Whether more pages could still prove a power of two that is not yet proved.
  [[nodiscard]] bool is_open() const;
};

}  // namespace rib::probe
