#include <cpuid.h>
#include <emmintrin.h>

#include <algorithm>
#include <cstring>

#include "machine/probe/arch/native.hpp"
#include "platform/encoding.hpp"

namespace rib::probe {
namespace {

std::byte* put(std::byte* at, std::initializer_list<std::uint8_t> bytes) {
  return std::ranges::transform(bytes, at, [](std::uint8_t byte) { return std::byte{byte}; }).out;
}

constexpr std::uint8_t stalled_jump_bytes = 17;

// The return is predicted to go back behind the call, but the address on the stack has been changed. The
// wrong path must stay in this line. Intel's front end reads on past an int3, would meet the return again,
// and would fetch the caller's code into the sets under test.
void stalled_jump(std::byte* at, const std::byte* target) {
  const auto distance = static_cast<std::int32_t>(target - (at + 5));
  at = put(at, {0xe8, 3, 0, 0, 0,          // call over the trap
                0xcc, 0xeb, 0xfd,          // int3; jmp back to it
                0x48, 0x81, 0x04, 0x24});  // add qword [rsp], distance
  std::memcpy(at, &distance, sizeof distance);
  x86_64_encoding.return_to_caller(at + sizeof distance);
}

}  // namespace

// The kernel's limit is 33 by default.
const std::size_t pages_for_whole_flush = 512;

bool has_shadow_stack() {
  std::uint64_t pointer = 0;
  asm volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));  // rdsspq rax, a NOP without one
  return pointer != 0;
}

void emit_block(std::byte* at, const std::byte* target, JumpStyle style, bool last) {
  const bool stalled = style != JumpStyle::predicted;
  // As many instructions as the block has room for. A few more on a predicted block keep the predictor from
  // running far enough ahead to hide a TLB miss.
  at = std::fill_n(at, stalled ? 37 : 5, std::byte{0x90});  // nop
  if (style == JumpStyle::stalled) at = put(at, {0x90, 0x90, 0x90});
  if (style == JumpStyle::fenced) at = put(at, {0x0f, 0xae, 0xe8});  // lfence
  const auto jump_bytes =
      stalled ? stalled_jump_bytes : static_cast<std::uint8_t>(x86_64_encoding.direct_jump_bytes);
  if (last) {
    at = put(at, {0x48, 0xff, 0xcf,    // dec rdi
                  0x74, jump_bytes});  // jz over the jump
    x86_64_encoding.return_to_caller(at + jump_bytes);
  }
  (stalled ? stalled_jump : x86_64_encoding.direct_jump)(at, target);
}

void emit_load_pairs(std::byte* at, std::size_t fillers, Filler filler) {
  const std::byte* const start = at;
  at = put(at, {0x48, 0x8b, 0x3f});  // mov rdi, [rdi]
  for (; fillers > 0; --fillers) {
    at = filler == Filler::nop ? put(at, {0x66, 0x90})   // nop
                               : put(at, {0x31, 0xc0});  // xor eax, eax
  }
  at = put(at, {0x48, 0x8b, 0x36,  // mov rsi, [rsi]
                0x0f, 0xae, 0xe8,  // lfence
                0x48, 0xff, 0xca,  // dec rdx
                0x74, 5});         // jz over the jump
  x86_64_encoding.direct_jump(at, start);
  x86_64_encoding.return_to_caller(at + x86_64_encoding.direct_jump_bytes);
}

void emit_straight_code(std::span<std::byte> code, NopLength length) {
  std::byte* const last = &code[code.size() - 8];
  for (std::byte* at = code.data(); at < last;) {
    at = length == NopLength::longest ? put(at, {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0})
                                      : put(at, {0x0f, 0x1f, 0x40, 0});
  }
  x86_64_encoding.return_to_caller(last);
}

void flush_lines(const std::byte* base, std::span<const std::size_t> offsets) {
  for (const std::size_t offset : offsets) _mm_clflush(base + offset);
  _mm_mfence();
}

CpuidRegisters read_cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
  std::array<std::uint32_t, 4> words{};
  auto& [eax, ebx, ecx, edx] = words;
  if (__get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx) == 0) return std::nullopt;
  return words;
}

}  // namespace rib::probe
