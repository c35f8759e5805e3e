#pragma once

#include <cstddef>

#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// Completes the curves where no search needed to look, so that a reader sees each step in its setting.
/// Nothing is inferred from these points.
void sweep_code(Observer& observer, std::size_t most_bytes);
void sweep_fetch(Observer& observer, std::size_t most_bytes);
void sweep_data(Observer& observer, std::size_t most_bytes, std::size_t line_bytes);
/// The same for walks that are far too long to repeat.
void sweep_long_data(Observer& observer, std::size_t least_bytes, std::size_t most_bytes,
                     std::size_t line_bytes);

}  // namespace rib::probe
