#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rib {

/// Every architecture has vectors of this size. A shorter rest of a buffer is left out.
using NarrowVector [[gnu::vector_size(16)]] = std::uint64_t;

/// What a pass does with each vector. The last two write with non-temporal stores.
enum class Move { read, write, copy, write_past_caches, copy_past_caches };

/// Goes through `memory` `rounds` times. A copy goes to `target`. Both are aligned to 64 B.
using StreamPass = void (*)(std::span<std::byte> memory, std::byte* target, std::uint64_t rounds);

StreamPass narrow_stream_pass(Move move);
/// With the widest vectors that this processor has.
StreamPass widest_stream_pass(Move move);

/// Only for a rest that is shorter than a wide vector.
struct PlainVectors {
  using Vector = NarrowVector;
  static void store_past_caches(Vector& to, const Vector& value) { to = value; }
};

/// The accesses are volatile, so that each one happens, and writing does not become a memset that bypasses
/// the caches. Returns how many bytes it has covered.
template <class Vectors, Move move>
[[gnu::always_inline]] inline std::size_t stream_vectors(std::span<std::byte> memory, std::byte* target) {
  using Vector = typename Vectors::Vector;
  auto* const from = reinterpret_cast<volatile Vector*>(memory.data());
  constexpr bool copies = move == Move::copy || move == Move::copy_past_caches;
  auto* const to = reinterpret_cast<Vector*>(copies ? target : memory.data());
  const std::size_t count = memory.size() / sizeof(Vector);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    [[maybe_unused]] Vector value = Vector{} + 1;
    if constexpr (copies || move == Move::read) value = from[i];
    if constexpr (move == Move::write || move == Move::copy) {
      *static_cast<volatile Vector*>(to + i) = value;
    } else if constexpr (move != Move::read) {
      Vectors::store_past_caches(to[i], value);
    }
  }
  return count * sizeof(Vector);
}

template <class Vectors, Move move>
[[gnu::always_inline]] inline void stream_rounds(std::span<std::byte> memory, std::byte* target,
                                                 std::uint64_t rounds) {
  for (; rounds > 0; --rounds) {
    const std::size_t done = stream_vectors<Vectors, move>(memory, target);
    stream_vectors<PlainVectors, move>(memory.subspan(done), target + done);
  }
}

/// `Vectors` has a `Vector`, a `store_past_caches`, and a `pass` that is compiled for its instructions.
template <class Vectors>
StreamPass stream_pass_of(Move move) {
  switch (move) {
    case Move::read:
      return Vectors::template pass<Move::read>;
    case Move::write:
      return Vectors::template pass<Move::write>;
    case Move::copy:
      return Vectors::template pass<Move::copy>;
    case Move::write_past_caches:
      return Vectors::template pass<Move::write_past_caches>;
    case Move::copy_past_caches:
      break;
  }
  return Vectors::template pass<Move::copy_past_caches>;
}

}  // namespace rib
