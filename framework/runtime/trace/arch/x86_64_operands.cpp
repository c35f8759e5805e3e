#include "runtime/trace/arch/x86_64_operands.hpp"

#include <cpuid.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace rib::trace {
namespace {

/// The parts of the register state that the kernel saves for a signal, by their numbers in XSAVE.
enum Component : unsigned { sse = 1, ymm_upper = 2, masks = 5, zmm_upper = 6, zmm_further = 7 };

/// Asked once, since cpuid is slow in a guest.
const std::array<unsigned, 8> component_offsets = [] {
  std::array<unsigned, 8> offsets = {0, 160};
  for (unsigned component = ymm_upper; component < offsets.size(); ++component) {
    std::array<unsigned, 3> unused{};
    __get_cpuid_count(0xd, component, unused.data(), &offsets[component], &unused[1], &unused[2]);
  }
  return offsets;
}();

/// A component that holds only zeros is not saved.
void copy_saved(const ucontext_t& context, Component component, std::size_t number, std::span<char> bytes) {
  constexpr std::size_t header_offset = 512;
  const auto* const area = reinterpret_cast<const char*>(context.uc_mcontext.fpregs);
  if ((area[header_offset] >> component & 1) != 0)
    std::memcpy(bytes.data(), area + component_offsets[component] + number * bytes.size(), bytes.size());
}

std::size_t number_of(ZydisRegister name) { return static_cast<unsigned char>(ZydisRegisterGetId(name)); }

std::array<char, 64> vector_value(const ucontext_t& context, ZydisRegister name) {
  const std::size_t number = number_of(name);
  std::array<char, 64> value{};
  const std::span bytes(value);
  if (number >= 16) {
    copy_saved(context, zmm_further, number - 16, bytes);
    return value;
  }
  copy_saved(context, sse, number, bytes.first(16));
  copy_saved(context, ymm_upper, number, bytes.subspan(16, 16));
  copy_saved(context, zmm_upper, number, bytes.last(32));
  return value;
}

std::uint64_t value_of(ZydisRegister name, const Decoded& decoded, const ucontext_t& context) {
  static constexpr std::array places = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                        REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};
  const greg_t* const registers = context.uc_mcontext.gregs;
  if (name == ZYDIS_REGISTER_RIP)
    return static_cast<std::uint64_t>(registers[REG_RIP]) + decoded.instruction.length;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return 0;
  return static_cast<std::uint64_t>(registers[places[number_of(whole)]]);
}

/// A bit for each of the elements that a gather, a scatter or a masked move touches.
std::uint64_t active_elements(const Decoded& decoded, const ucontext_t& context, std::size_t element_bytes) {
  std::uint64_t active = 0;
  const ZydisRegister mask = decoded.instruction.avx.mask.reg;
  if (mask > ZYDIS_REGISTER_K0) {
    copy_saved(context, masks, number_of(mask), {reinterpret_cast<char*>(&active), sizeof active});
    return active;
  }
  // Before AVX-512, the mask is the signs of a gather's third operand.
  const std::array<char, 64> signs = vector_value(context, decoded.operands[2].reg.value);
  for (std::size_t i = 0; i < signs.size() / element_bytes; ++i)
    active |= std::uint64_t{signs[(i + 1) * element_bytes - 1] < 0 ? 1U : 0U} << i;
  return active;
}

void add_gathered(Accesses& accesses, const Decoded& decoded, const ZydisDecodedOperand& operand,
                  std::uint64_t base, const ucontext_t& context) {
  const std::size_t element_bytes = operand.size / 8;
  const std::size_t index_bytes = (decoded.instruction.opcode & 1) != 0 ? 8 : 4;
  const std::size_t count = decoded.instruction.avx.vector_length / 8 / std::max(element_bytes, index_bytes);
  const std::array<char, 64> indices = vector_value(context, operand.mem.index);
  const std::uint64_t active = active_elements(decoded, context, element_bytes);
  for (std::size_t i = 0; i < count; ++i) {
    if ((active >> i & 1) == 0) continue;
    std::int64_t index = 0;
    std::memcpy(&index, &indices[i * index_bytes], index_bytes);
    if (index_bytes == 4) index = static_cast<std::int32_t>(index);
    accesses.list[accesses.count++] = {base + static_cast<std::uint64_t>(index) * operand.mem.scale,
                                       static_cast<std::uint32_t>(element_bytes)};
  }
}

}  // namespace

Accesses accesses_of(const Decoded& decoded, const ucontext_t& context) {
  Accesses accesses;
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return accesses;
  for (const ZydisDecodedOperand& operand :
       std::span(decoded.operands).first(decoded.instruction.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const auto& memory = operand.mem;
    std::uint64_t address =
        value_of(memory.base, decoded, context) + static_cast<std::uint64_t>(memory.disp.value);
    if (memory.type == ZYDIS_MEMOP_TYPE_VSIB) add_gathered(accesses, decoded, operand, address, context);
    if (memory.type != ZYDIS_MEMOP_TYPE_MEM) continue;
    address += value_of(memory.index, decoded, context) * memory.scale;
    if (decoded.instruction.address_width == 32) address &= 0xffff'ffff;
    if (memory.segment == ZYDIS_REGISTER_FS)
      address += reinterpret_cast<std::uint64_t>(__builtin_thread_pointer());
    const std::uint32_t bytes = std::max<std::uint32_t>(operand.size / 8, 1);
    const bool pushes = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                        memory.base == ZYDIS_REGISTER_RSP &&
                        (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    accesses.list[accesses.count++] = {pushes ? address - bytes : address, bytes};
  }
  return accesses;
}

}  // namespace rib::trace
