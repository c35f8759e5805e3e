#include "platform/arch/loops.hpp"
#include "platform/encoding.hpp"

namespace rib {

const Encoding& native_encoding() { return aarch64_encoding; }

void run_dependent_adds(std::uint64_t rounds) {
  std::uint64_t sum = 1;
  asm volatile(".p2align 6\n1:\n.rept %c2\n\tadd %1, %1, %1\n.endr\n\tsubs %0, %0, #1\n\tb.ne 1b"
               : "+r"(rounds), "+r"(sum)
               : "i"(loop_length)
               : "cc");
}

void run_nops(std::uint64_t rounds) {
  asm volatile(".p2align 6\n1:\n.rept %c1\n\tnop\n.endr\n\tsubs %0, %0, #1\n\tb.ne 1b"
               : "+r"(rounds)
               : "i"(loop_length)
               : "cc");
}

}  // namespace rib
