#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/hash.hpp"

namespace rib::files {

/// A run of bytes in one of the files.
struct Block {
  std::size_t file = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  auto operator<=>(const Block&) const = default;
};

/// The order in which one pass visits the files. It is computed, not stored, so it takes no cache space.
struct Schedule {
  std::size_t files = 1;
  std::uint64_t file_bytes = 1;
  std::uint64_t block_bytes = 1;
  bool interleaved = false;                  ///< the files take turns, a block each
  std::optional<std::uint64_t> random_seed;  ///< with it, blocks are drawn with replacement

  [[nodiscard]] std::uint64_t blocks_in_file() const { return (file_bytes + block_bytes - 1) / block_bytes; }
  [[nodiscard]] std::uint64_t steps() const { return files * blocks_in_file(); }

  /// A file sees the same blocks in the same order whether or not the pass is interleaved.
  [[nodiscard]] Block at(std::uint64_t step) const {
    const std::uint64_t blocks = blocks_in_file();
    const std::size_t file = interleaved ? step % files : step / blocks;
    const std::uint64_t turn = interleaved ? step / files : step % blocks;
    const std::uint64_t offset = (random_seed ? draw(file, turn) % blocks : turn) * block_bytes;
    return {.file = file, .offset = offset, .bytes = std::min(block_bytes, file_bytes - offset)};
  }

 private:
  // Hashed twice and shifted: once, its low bits would merely permute consecutive turns.
  [[nodiscard]] std::uint64_t draw(std::size_t file, std::uint64_t turn) const {
    return Hash().add(Hash().add(*random_seed).add(file).add(turn).value()).value() >> 16;
  }
};

}  // namespace rib::files
