#pragma once

// What a worker hands back beside its samples: the state that its workloads remember, and a few notes of its
// own, which are not kept.

#include <string>
#include <string_view>

#include "base/structure.hpp"

namespace rib {

inline constexpr std::string_view remarks_key = "rib/remarks";
inline constexpr std::string_view footprint_key = "rib/footprint";
inline constexpr std::string_view stacks_key = "rib/stacks";
inline constexpr std::string_view loaded_key = "rib/loaded";

/// Encoded states can be appended to one another; later entries win.
std::string encode_state(const State& state);
/// Ignores an entry that was cut short.
State decode_state(std::string_view bytes);

}  // namespace rib
