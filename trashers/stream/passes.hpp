#pragma once

#include <cstddef>
#include <cstdint>
#include <rib/setup.hpp>
#include <span>

namespace rib {

/// Every architecture has vectors of this size. A shorter rest of a buffer is left out.
using NarrowVector [[gnu::vector_size(16)]] = std::uint64_t;

/// Goes through `memory`, which is aligned to a page, `rounds` times.
using StreamPass = void (*)(std::span<std::byte> memory, std::uint64_t rounds);

/// The pass with the widest vectors that this processor has.
StreamPass widest_stream_pass(bool writes);

/// The accesses are volatile, so that each one happens, and writing does not become a memset that bypasses
/// the caches. Returns what remains of `memory`.
template <class Vector, bool writes>
[[gnu::always_inline]] inline std::span<std::byte> stream_vectors(std::span<std::byte> memory) {
  auto* const vectors = reinterpret_cast<volatile Vector*>(memory.data());
  const std::size_t count = memory.size() / sizeof(Vector);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (writes) {
      vectors[i] = Vector{} + 1;
    } else {
      [[maybe_unused]] const Vector loaded = vectors[i];
    }
  }
  return memory.subspan(count * sizeof(Vector));
}

template <class Vector, bool writes>
[[gnu::always_inline]] inline void stream_rounds(std::span<std::byte> memory, std::uint64_t rounds) {
  for (; rounds > 0; --rounds) {
    stream_vectors<NarrowVector, writes>(stream_vectors<Vector, writes>(memory));
  }
}

inline StreamPass narrow_stream_pass(bool writes) {
  return writes ? stream_rounds<NarrowVector, true> : stream_rounds<NarrowVector, false>;
}

/// Only wide vectors reach a cache's bandwidth. But some cores lower their clock for a while after using
/// them, and whatever ran next would seem to suffer from the lines that it lost.
inline StreamPass stream_pass(Role role, bool writes) {
  return role == Role::measured ? widest_stream_pass(writes) : narrow_stream_pass(writes);
}

}  // namespace rib
