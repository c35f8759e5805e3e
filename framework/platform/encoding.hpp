#pragma once

#include <cstddef>
#include <cstdint>

namespace rib {

/// The few instructions that generated code needs, for one architecture. Each function writes at `at`.
/// Targets are addresses in the same buffer, so the code runs where it was written.
struct Encoding {
  std::size_t alignment;  ///< of every instruction
  std::size_t direct_jump_bytes;
  std::size_t indirect_jump_bytes;
  std::uint64_t direct_reach_bytes;
  std::uint64_t indirect_reach_bytes;
  std::byte trap;  ///< padding made of this byte faults when it is executed

  void (*direct_jump)(std::byte* at, const std::byte* target);
  /// Loads the target's address into a scratch register and jumps through it.
  void (*indirect_jump)(std::byte* at, const std::byte* target);
  void (*return_to_caller)(std::byte* at);
};

extern const Encoding x86_64_encoding;
extern const Encoding aarch64_encoding;
const Encoding& native_encoding();

}  // namespace rib
