#include "trashers/stream/passes.hpp"

namespace rib {
namespace {

struct Sse2Vectors {
  using Vector = NarrowVector;
  static void store_past_caches(Vector& to, const Vector& value) {
    asm volatile("movntdq %1, %0" : "=m"(to) : "x"(value));
  }
  template <Move move>
  [[gnu::flatten]] static void pass(std::span<std::byte> memory, std::byte* target, std::uint64_t rounds) {
    stream_rounds<Sse2Vectors, move>(memory, target, rounds);
  }
};

struct Avx2Vectors {
  using Vector [[gnu::vector_size(32)]] = std::uint64_t;
  [[gnu::target("avx2")]] static void store_past_caches(Vector& to, const Vector& value) {
    asm volatile("vmovntdq %1, %0" : "=m"(to) : "x"(value));
  }
  template <Move move>
  [[gnu::target("avx2"), gnu::flatten]] static void pass(std::span<std::byte> memory, std::byte* target,
                                                         std::uint64_t rounds) {
    stream_rounds<Avx2Vectors, move>(memory, target, rounds);
  }
};

struct Avx512Vectors {
  using Vector [[gnu::vector_size(64)]] = std::uint64_t;
  [[gnu::target("avx512f")]] static void store_past_caches(Vector& to, const Vector& value) {
    asm volatile("vmovntdq %1, %0" : "=m"(to) : "v"(value));
  }
  template <Move move>
  [[gnu::target("avx512f"), gnu::flatten]] static void pass(std::span<std::byte> memory, std::byte* target,
                                                            std::uint64_t rounds) {
    stream_rounds<Avx512Vectors, move>(memory, target, rounds);
  }
};

}  // namespace

StreamPass narrow_stream_pass(Move move) { return stream_pass_of<Sse2Vectors>(move); }

StreamPass widest_stream_pass(Move move) {
  if (__builtin_cpu_supports("avx512f")) return stream_pass_of<Avx512Vectors>(move);
  if (__builtin_cpu_supports("avx2")) return stream_pass_of<Avx2Vectors>(move);
  return narrow_stream_pass(move);
}

}  // namespace rib
