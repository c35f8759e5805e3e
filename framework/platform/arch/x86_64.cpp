#include "platform/arch/loops.hpp"
#include "platform/encoding.hpp"

namespace rib {

const Encoding& native_encoding() { return x86_64_encoding; }

void run_dependent_adds(std::uint64_t rounds) {
  // Adds a register: recent Intel cores fold added constants while renaming, in no time.
  std::uint64_t sum = 1;
  asm volatile(".p2align 6\n1:\n.rept %c2\n\taddq %1, %1\n.endr\n\tdecq %0\n\tjnz 1b"
               : "+r"(rounds), "+r"(sum)
               : "i"(loop_length)
               : "cc");
}

void run_nops(std::uint64_t rounds) {
  asm volatile(".p2align 6\n1:\n.rept %c1\n\tnopl (%%rax)\n.endr\n\tdecq %0\n\tjnz 1b"
               : "+r"(rounds)
               : "i"(loop_length)
               : "cc");
}

}  // namespace rib
