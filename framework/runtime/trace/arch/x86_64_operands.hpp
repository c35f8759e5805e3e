#pragma once

#include <Zydis/Zydis.h>
#include <ucontext.h>

#include <array>
#include <cstdint>

namespace rib::trace {

struct Decoded {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

struct Accesses {
  struct Access {
    std::uint64_t address;
    std::uint32_t bytes;
  };

  std::array<Access, 16> list;  ///< as many as the widest gather makes
  std::size_t count = 0;
};

/// The memory that an instruction is about to touch, given the registers before it.
Accesses accesses_of(const Decoded& decoded, const ucontext_t& context);

}  // namespace rib::trace
