#include <cstring>

#include "machine/probe/arch/native.hpp"
#include "platform/encoding.hpp"

namespace rib::probe {
namespace {

constexpr std::uint32_t instruction_bytes = 4;
constexpr std::uint32_t nop = 0xd503201f;
constexpr std::uint32_t isb = 0xd5033fdf;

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

// A core that can invalidate a range of pages does so for up to 2^21 of them. Others give up at 512.
const std::size_t pages_for_whole_flush = (std::size_t{1} << 21) + 2;

bool has_shadow_stack() {
  std::uint64_t disabled = 0;
#if defined(__aarch64__)  // the linter reads this file on other CPUs too, which have no such register
  asm volatile("mov x16, #1\n\thint #40\n\tmov %0, x16" : "=r"(disabled) : : "x16");  // chkfeat, or a NOP
#endif
  return disabled == 0;
}

void emit_block(std::byte* at, const std::byte* target, JumpStyle style, bool last) {
  const bool stalled = style != JumpStyle::predicted;
  for (int nops = stalled ? 5 : 0; nops > 0; --nops) at = put(at, {nop});
  if (stalled) at = put(at, {style == JumpStyle::fenced ? isb : nop});
  const std::uint32_t jump_instructions = stalled ? stalled_jump_instructions : 1;
  if (last) {
    at = put(at, {0xf1000400,                                   // subs x0, x0, #1
                  0x54000000 | (jump_instructions + 1) << 5});  // b.eq over the jump
    aarch64_encoding.return_to_caller(at + jump_instructions * instruction_bytes);
  }
  (stalled ? stalled_jump : aarch64_encoding.direct_jump)(at, target);
}

void emit_load_pairs(std::byte* at, std::size_t fillers, Filler filler) {
  constexpr std::uint32_t clear_x9 = 0xd2800009;
  const std::byte* const start = at;
  at = put(at, {0xf9400000});  // ldr x0, [x0]
  for (; fillers > 0; --fillers) at = put(at, {filler == Filler::nop ? nop : clear_x9});
  at = put(at, {0xf9400021,    // ldr x1, [x1]
                0xd5033d9f,    // dsb ld
                isb,           //
                0xf1000442,    // subs x2, x2, #1
                0x54000040});  // b.eq over the jump
  aarch64_encoding.direct_jump(at, start);
  aarch64_encoding.return_to_caller(at + instruction_bytes);
}

void emit_straight_code(std::span<std::byte> code, NopLength /*length*/) {
  for (std::size_t at = 0; at < code.size(); at += instruction_bytes) put(&code[at], {nop});
  aarch64_encoding.return_to_caller(&code[code.size() - instruction_bytes]);
}

void flush_lines(const std::byte* base, std::span<const std::size_t> offsets) {
  for (const std::size_t offset : offsets) asm volatile("dc civac, %0" : : "r"(base + offset) : "memory");
  asm volatile("dsb sy" : : : "memory");
}

CpuidRegisters read_cpuid(std::uint32_t /*leaf*/, std::uint32_t /*subleaf*/) { return std::nullopt; }

}  // namespace rib::probe
