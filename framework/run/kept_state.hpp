#pragma once

// State that workloads keep between runs lives in the store. A copy in the user's cache folder starts each
// new store, so that two stores from one machine time the same FFTW plans and can be compared.

#include <string>
#include <string_view>

#include "store/records.hpp"

namespace rib {

State read_cached_state(const std::string& machine);
/// Adds entries to the cache. A cache that cannot be written is no error.
void add_to_cached_state(const std::string& machine, const State& additions);

}  // namespace rib
