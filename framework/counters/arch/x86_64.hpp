#pragma once

#include <cstdint>

namespace rib::counters {

/// The bits of `config1` that ask the kernel for user-space reads.
inline constexpr std::uint64_t user_read_request = 0;
inline constexpr const char* user_read_remedy = "write 1 to /sys/bus/event_source/devices/cpu/rdpmc";
/// `read_register` takes the numbers below this.
inline constexpr std::uint32_t readable_registers = 0xffff'ffff;

[[gnu::always_inline]] inline std::uint64_t read_register(std::uint32_t number) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
  return high << 32 | low;
}

/// Follows `steps` pointers, at least one, in exactly three instructions each.
[[gnu::always_inline]] inline void chase_in_three_instructions(const void* link, std::uint64_t steps) {
  asm volatile("1:\n\tmovq (%0), %0\n\tdecq %1\n\tjnz 1b" : "+r"(link), "+r"(steps) : : "cc", "memory");
}

}  // namespace rib::counters
