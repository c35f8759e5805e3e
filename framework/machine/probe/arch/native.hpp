#pragma once

// What the probe needs from the instruction set.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace rib::probe {

enum class JumpStyle { predicted, stalled, fenced };

/// Whether the processor checks each return against a second stack. Only a predicted block can run then.
bool has_shadow_stack();

/// Writes one block of a ring, of at most `Walk::block_bytes`, that goes on to `target`. The last block also
/// counts down the function's one argument, and returns when that reaches zero.
void emit_block(std::byte* at, const std::byte* target, JumpStyle style, bool last);

enum class Filler { nop, zeroing };

/// Follows two chains of pointers for `links` steps, which is at least 1.
using LoadPairs = void(const void* first, const void* second, std::uint64_t links);
/// Room for `emit_load_pairs`.
constexpr std::size_t load_pairs_bytes(std::size_t fillers) { return 4 * fillers + 64; }
/// Writes a `LoadPairs` that has `fillers` instructions between the loads of a step, and a fence after them.
void emit_load_pairs(std::byte* at, std::size_t fillers, Filler filler);

enum class NopLength { four_bytes, longest };
/// Fills `code`, which is whole blocks of 64 bytes, with NOPs and a final return. The longest are the longest
/// that every core decodes at full speed.
void emit_straight_code(std::span<std::byte> code, NopLength length);

/// Once a change of protection spans this many pages, Linux empties the process's whole TLB.
extern const std::size_t pages_for_whole_flush;

/// Removes the lines at `base + offsets[i]` from every cache, and waits until they are gone.
void flush_lines(const std::byte* base, std::span<const std::size_t> offsets);

/// EAX, EBX, ECX and EDX; nothing where the processor lacks the leaf, or the instruction.
using CpuidRegisters = std::optional<std::array<std::uint32_t, 4>>;
CpuidRegisters read_cpuid(std::uint32_t leaf, std::uint32_t subleaf);

}  // namespace rib::probe
