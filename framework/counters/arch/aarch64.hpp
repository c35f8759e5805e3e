#pragma once

#include <cstdint>

namespace rib::counters {

/// The bits of `config1` that ask the kernel for user-space reads.
inline constexpr std::uint64_t user_read_request = 2;
inline constexpr const char* user_read_remedy = "run `sysctl kernel.perf_user_access=1`";
/// `read_register` takes the numbers below this: 31 event counters, and then the cycle counter.
inline constexpr std::uint32_t readable_registers = 32;

// An instruction names its register, so this jumps into a table of them, 16 bytes apart. `hint 36` lets a
// build with branch protection land there.
[[gnu::always_inline]] inline std::uint64_t read_register(std::uint32_t number) {
  std::uint64_t value = 0;
  asm volatile(
      "adr %0, 1f\n\tadd %0, %0, %w1, uxtw 4\n\tbr %0\n1:\n"
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n\t"
      "hint 36\n\tmrs %0, pmevcntr\\n\\()_el0\n\tb 2f\n\tnop\n"
      ".endr\n\t"
      "hint 36\n\tmrs %0, pmccntr_el0\n2:"
      : "=&r"(value)
      : "r"(number)
      : "memory");
  return value;
}

/// Follows `steps` pointers, at least one, in exactly three instructions each.
[[gnu::always_inline]] inline void chase_in_three_instructions(const void* link, std::uint64_t steps) {
  asm volatile("1:\n\tldr %0, [%0]\n\tsubs %1, %1, #1\n\tb.ne 1b"
               : "+r"(link), "+r"(steps)
               :
               : "cc", "memory");
}

}  // namespace rib::counters
