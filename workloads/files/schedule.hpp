#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace rib::files {

/// A run of bytes in one of the files.
struct Block {
  std::size_t file = 0;  ///< the number of its stream
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  auto operator<=>(const Block&) const = default;

  template <class Action>
  void in_pieces(std::uint64_t piece_bytes, Action action) const {
    for (std::uint64_t done = 0; done < bytes; done += piece_bytes)
      action(Block{file, offset + done, std::min(piece_bytes, bytes - done)});
  }
};

/// One way through one file.
struct Stream {
  std::uint64_t file_bytes = 1;
  std::uint64_t block_bytes = 1;
  bool is_random = false;          ///< blocks are drawn with replacement
  std::uint64_t amount_bytes = 0;  ///< if above 0, it ends after so much

  [[nodiscard]] std::uint64_t blocks_in(std::uint64_t bytes) const {
    return (bytes + block_bytes - 1) / block_bytes;
  }
  [[nodiscard]] std::uint64_t turns() const {
    return blocks_in(amount_bytes > 0 ? std::min(amount_bytes, file_bytes) : file_bytes);
  }
};

/// The order in which a pass visits the files. It is computed, not stored, so it takes no cache space.
class Schedule {
 public:
  /// If `interleaved`, the streams that have not ended take turns, a block each.
  explicit Schedule(std::vector<Stream> streams = {}, bool interleaved = false, std::uint64_t seed = 0)
      : streams_(std::move(streams)), interleaved_(interleaved), seed_(seed) {
    open_.reserve(streams_.size());
  }

  [[nodiscard]] const std::vector<Stream>& streams() const { return streams_; }
  [[nodiscard]] bool is_between_passes() const { return open_.empty(); }

  /// After the last block of a pass comes the first again. A stream has the same blocks in the same order
  /// whether or not the pass is interleaved.
  Block next() {
    if (open_.empty()) {
      for (std::size_t i = 0; i < streams_.size(); ++i) open_.push_back({i, 0, streams_[i].turns()});
      at_ = 0;
    }
    if (at_ >= open_.size()) at_ = 0;
    const auto [file, turn, turns] = open_[at_];
    if (++open_[at_].turn == turns) {
      open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(at_));
    } else if (interleaved_) {
      ++at_;
    }
    const Stream& stream = streams_[file];
    const std::uint64_t offset =
        (stream.is_random ? draw(file, turn) % stream.blocks_in(stream.file_bytes) : turn) *
        stream.block_bytes;
    return {
        .file = file, .offset = offset, .bytes = std::min(stream.block_bytes, stream.file_bytes - offset)};
  }

  /// Visits the blocks of one pass, and returns their bytes.
  template <class Visit>
  std::uint64_t pass(Visit visit) {
    std::uint64_t bytes = 0;
    do {
      const Block block = next();
      visit(block);
      bytes += block.bytes;
    } while (!is_between_passes());
    return bytes;
  }

 private:
  struct Cursor {
    std::size_t file;
    std::uint64_t turn;
    std::uint64_t turns;
  };

  // Hashed twice and shifted: once, its low bits would merely permute consecutive turns.
  [[nodiscard]] std::uint64_t draw(std::size_t file, std::uint64_t turn) const {
    return Hash().add(Hash().add(seed_).add(file).add(turn).value()).value() >> 16;
  }

  std::vector<Stream> streams_;
  bool interleaved_;
  std::uint64_t seed_;
  std::vector<Cursor> open_;
  std::size_t at_ = 0;
};

}  // namespace rib::files
