#pragma once

// What the probe needs from the instruction set.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace rib::probe {

enum class JumpStyle { predicted, stalled };

/// Writes one block of a ring, of at most `Walk::block_bytes`, that goes on to `target`. The last block also
/// counts down the function's one argument, and returns when that reaches zero.
void emit_block(std::byte* at, const std::byte* target, JumpStyle style, bool last);

/// Removes the lines at `base + offsets[i]` from every cache, and waits until they are gone.
void flush_lines(const std::byte* base, std::span<const std::size_t> offsets);

/// EAX, EBX, ECX and EDX; nothing where the processor lacks the leaf, or the instruction.
using CpuidRegisters = std::optional<std::array<std::uint32_t, 4>>;
CpuidRegisters read_cpuid(std::uint32_t leaf, std::uint32_t subleaf);

}  // namespace rib::probe
