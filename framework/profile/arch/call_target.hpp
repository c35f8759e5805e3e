#pragma once

#include <cstdint>

namespace rib::profile {

/// Where a direct call leads, from its last four bytes and its return address. Other bytes give an address
/// that means nothing.
inline std::uint64_t call_target(std::int32_t last_bytes, std::uint64_t return_address) {
#if defined(__x86_64__)
  const std::int64_t distance = last_bytes;  // to the function, or with -fno-plt to its pointer
#else
  const bool is_bl = static_cast<std::uint32_t>(last_bytes) >> 26 == 0x25;
  const std::int64_t distance = is_bl ? (last_bytes << 6 >> 4) - 4 : 0;  // 26 signed bits count words
#endif
  return return_address + static_cast<std::uint64_t>(distance);
}

}  // namespace rib::profile
