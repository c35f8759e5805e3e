#include "platform/encoding.hpp"

#include <cstring>
#include <rib/declaration.hpp>

namespace rib {
namespace {

/// Writes the values one after another; both architectures are little-endian.
template <class... Parts>
void put(std::byte* at, Parts... parts) {
  ((std::memcpy(at, &parts, sizeof parts), at += sizeof parts), ...);
}

using Byte = std::uint8_t;
using Word = std::uint32_t;

void x86_direct(std::byte* at, const std::byte* target) {
  put(at, Byte{0xe9}, static_cast<Word>(target - at - 5));  // jmp rel32
}

void x86_indirect(std::byte* at, const std::byte* target) {
  put(at, Byte{0x48}, Byte{0x8d}, Byte{0x05}, static_cast<Word>(target - at - 7),  // lea rax, [rip + rel32]
      Byte{0xff}, Byte{0xe0});                                                     // jmp rax
}

void x86_return(std::byte* at) { put(at, Byte{0xc3}); }

void arm_direct(std::byte* at, const std::byte* target) {
  put(at, Word{0x14000000} | (static_cast<Word>((target - at) / 4) & 0x03ffffff));  // b
}

void arm_indirect(std::byte* at, const std::byte* target) {
  const auto to = reinterpret_cast<std::uintptr_t>(target);
  const auto pages = static_cast<Word>((to >> 12) - (reinterpret_cast<std::uintptr_t>(at) >> 12));
  put(at, Word{0x90000010} | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5,  // adrp x16, page
      Word{0x91000210} | static_cast<Word>(to & 0xfff) << 10,                  // add x16, x16, offset
      Word{0xd61f0200});                                                       // br x16
}

void arm_return(std::byte* at) { put(at, Word{0xd65f03c0}); }

}  // namespace

const Encoding x86_64_encoding = {.alignment = 1,
                                  .direct_jump_bytes = 5,
                                  .indirect_jump_bytes = 9,
                                  .direct_reach_bytes = 2 * GiB,
                                  .indirect_reach_bytes = 2 * GiB,
                                  .trap = std::byte{0xcc},  // int3
                                  .direct_jump = x86_direct,
                                  .indirect_jump = x86_indirect,
                                  .return_to_caller = x86_return};

const Encoding aarch64_encoding = {.alignment = 4,
                                   .direct_jump_bytes = 4,
                                   .indirect_jump_bytes = 12,
                                   .direct_reach_bytes = 128 * MiB,
                                   .indirect_reach_bytes = 4 * GiB,
                                   .trap = std::byte{0},  // udf
                                   .direct_jump = arm_direct,
                                   .indirect_jump = arm_indirect,
                                   .return_to_caller = arm_return};

}  // namespace rib
