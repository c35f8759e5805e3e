#include <Zydis/Zydis.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "watch/prologue.hpp"

namespace rib::watch {
namespace {

constexpr std::size_t jump_bytes = 5;

struct Instruction {
  ZydisDecodedInstruction decoded;
  std::uint64_t address = 0;
  std::string_view bytes;

  [[nodiscard]] std::uint64_t end() const { return address + bytes.size(); }
  [[nodiscard]] bool is_direct_branch() const { return decoded.raw.imm[0].is_relative != 0; }
  /// Of its branch, or of its operand that is relative to it.
  [[nodiscard]] std::uint64_t target() const {
    return end() + static_cast<std::uint64_t>(is_direct_branch() ? decoded.raw.imm[0].value.s
                                                                 : decoded.raw.disp.value);
  }
};

std::optional<Instruction> instruction_at(const Code& code, std::uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const std::string_view rest = code.bytes.substr(address - code.address);
  Instruction one{.address = address};
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, rest.data(), rest.size(), &one.decoded)))
    return std::nullopt;
  one.bytes = rest.substr(0, one.decoded.length);
  return one;
}

class Mover {
 public:
  explicit Mover(Prologue& moved) : moved_(moved) {}

  /// Returns whether it could. Nothing that is moved follows the `last`.
  bool add(const Instruction& one, bool is_last) {
    const ZydisDecodedInstruction& decoded = one.decoded;
    const bool is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
    const bool reads_stack_pointer = decoded.raw.modrm.rm == 4 && decoded.raw.rex.B == 0 &&
                                     (decoded.raw.modrm.mod == 3 || decoded.raw.sib.base == 4);
    if (is_call &&
        (!is_last || (!one.is_direct_branch() && (reads_stack_pointer || decoded.raw.modrm.reg != 2))))
      return false;
    if (is_call) push_address(one.end());
    if (one.is_direct_branch()) return add_branch(one);
    const std::uint32_t start = moved_.bytes;
    for (const char byte : one.bytes) put({static_cast<std::uint8_t>(byte)});
    if (is_call)
      moved_.code.at(start + decoded.raw.modrm.offset) ^= (0b010 ^ 0b100) << 3;  // it becomes a jump
    if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
      moved_.fixup.at(moved_.fixups++) = {start + decoded.raw.disp.offset, moved_.bytes, one.target()};
    return true;
  }

  /// An instruction that ends in the distance to `target`.
  void put_relative(std::initializer_list<std::uint8_t> start, std::uint64_t target) {
    put(start);
    put({0, 0, 0, 0});
    moved_.fixup.at(moved_.fixups++) = {moved_.bytes - 4, moved_.bytes, target};
  }

 private:
  void put(std::initializer_list<std::uint8_t> bytes) {
    for (const std::uint8_t byte : bytes) moved_.code.at(moved_.bytes++) = byte;
  }

  /// A call must return into the function itself, where an unwinder knows its way.
  void push_address(std::uint64_t address) {
    put({0x50, 0x50});                          // push %rax, twice
    put_relative({0x48, 0x8d, 0x05}, address);  // lea address, %rax
    put({0x48, 0x89, 0x44, 0x24, 0x08, 0x58});  // mov %rax, 8(%rsp); pop %rax
  }

  bool add_branch(const Instruction& one) {
    const std::uint8_t opcode = one.decoded.opcode;
    if (one.decoded.mnemonic == ZYDIS_MNEMONIC_JMP || one.decoded.mnemonic == ZYDIS_MNEMONIC_CALL) {
      put_relative({0xe9}, one.target());
      return true;
    }
    if (opcode < 0x70 || opcode > 0x8f) return false;  // such as loop, which has no long form
    put_relative({0x0f, static_cast<std::uint8_t>(0x80 | (opcode & 0xf))}, one.target());
    return true;
  }

  Prologue& moved_;
};

/// Whether a branch of `code` leads to an address from `begin` up to `end`. A call of `entry` is no harm.
std::optional<bool> branches_into(const Code& code, std::uint64_t entry, std::uint64_t end) {
  for (std::uint64_t at = code.address; at < code.address + code.bytes.size();) {
    const std::optional<Instruction> one = instruction_at(code, at);
    if (!one) return std::nullopt;
    const bool is_recursion = one->decoded.mnemonic == ZYDIS_MNEMONIC_CALL && one->target() == entry;
    if (one->is_direct_branch() && one->target() >= entry && one->target() < end && !is_recursion)
      return true;
    at = one->end();
  }
  return false;
}

}  // namespace

std::string why_unsupported() { return ""; }

std::string move_prologue(const Code& function, std::span<const Code> other_parts, Prologue& moved) {
  // An indirect call must still land on this mark.
  const std::uint64_t start = function.address + (function.bytes.starts_with("\xf3\x0f\x1e\xfa") ? 4 : 0);
  if (start + jump_bytes > function.address + function.bytes.size())
    return "it is shorter than the 5 bytes of a jump";
  Prologue draft{.address = start};
  std::ranges::copy(function.bytes.substr(start - function.address, jump_bytes), draft.replaced.begin());
  Mover mover(draft);
  std::uint64_t end = start;
  while (end < start + jump_bytes) {
    const std::optional<Instruction> one = instruction_at(function, end);
    if (!one || !mover.add(*one, one->end() >= start + jump_bytes))
      return "one of its first instructions cannot be moved";
    end = one->end();
  }
  mover.put_relative({0xe9}, end);
  std::vector<Code> parts = {function};
  parts.insert(parts.end(), other_parts.begin(), other_parts.end());
  for (const Code& part : parts) {
    const std::optional<bool> branches = branches_into(part, function.address, end);
    if (!branches) return "it holds bytes that are no instruction, so its branches are unknown";
    if (*branches) return "a branch leads back into its first instructions, which the hook would replace";
  }
  moved = draft;
  return "";
}

}  // namespace rib::watch
