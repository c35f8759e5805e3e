#include <cstring>

#include "platform/encoding.hpp"
#include "probe/arch/native.hpp"

namespace rib::probe {
namespace {

constexpr std::uint32_t instruction_bytes = 4;

std::byte* put(std::byte* at, std::initializer_list<std::uint32_t> words) {
  std::memcpy(at, words.begin(), words.size() * instruction_bytes);
  return at + words.size() * instruction_bytes;
}

constexpr std::uint32_t stalled_jump_instructions = 7;

// The return is predicted to go back behind the call, but it goes through another register.
void stalled_jump(std::byte* at, const std::byte* target) {
  at = put(at, {0xaa1e03f1,    // mov x17, x30
                0x94000002,    // bl over the trap
                0x14000000,    // b ., which keeps the wrong path in this line
                0xaa1103fe});  // mov x30, x17
  aarch64_encoding.indirect_jump(at, target);
  put(at + 2 * instruction_bytes, {0xd65f0200});  // ret x16, in place of br x16
}

}  // namespace

void emit_block(std::byte* at, const std::byte* target, JumpStyle style, bool last) {
  const bool stalled = style == JumpStyle::stalled;
  for (int nops = stalled ? 6 : 0; nops > 0; --nops) at = put(at, {0xd503201f});
  const std::uint32_t jump_instructions = stalled ? stalled_jump_instructions : 1;
  if (last) {
    at = put(at, {0xf1000400,                                   // subs x0, x0, #1
                  0x54000000 | (jump_instructions + 1) << 5});  // b.eq over the jump
    aarch64_encoding.return_to_caller(at + jump_instructions * instruction_bytes);
  }
  (stalled ? stalled_jump : aarch64_encoding.direct_jump)(at, target);
}

void flush_lines(const std::byte* base, std::span<const std::size_t> offsets) {
  for (const std::size_t offset : offsets) asm volatile("dc civac, %0" : : "r"(base + offset) : "memory");
  asm volatile("dsb sy" : : : "memory");
}

CpuidRegisters read_cpuid(std::uint32_t /*leaf*/, std::uint32_t /*subleaf*/) { return std::nullopt; }

}  // namespace rib::probe
