#include "trashers/stream/passes.hpp"

namespace rib {
namespace {

template <bool writes>
[[gnu::target("avx512f")]] void pass_avx512(std::span<std::byte> memory, std::uint64_t rounds) {
  using Vector [[gnu::vector_size(64)]] = std::uint64_t;
  stream_rounds<Vector, writes>(memory, rounds);
}

template <bool writes>
[[gnu::target("avx2")]] void pass_avx2(std::span<std::byte> memory, std::uint64_t rounds) {
  using Vector [[gnu::vector_size(32)]] = std::uint64_t;
  stream_rounds<Vector, writes>(memory, rounds);
}

}  // namespace

StreamPass widest_stream_pass(bool writes) {
  if (__builtin_cpu_supports("avx512f")) return writes ? pass_avx512<true> : pass_avx512<false>;
  if (__builtin_cpu_supports("avx2")) return writes ? pass_avx2<true> : pass_avx2<false>;
  return narrow_stream_pass(writes);
}

}  // namespace rib
