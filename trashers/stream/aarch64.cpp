#include "trashers/stream/passes.hpp"

namespace rib {
namespace {

struct NeonVectors {
  using Vector = NarrowVector;
  static void store_past_caches(Vector& to, const Vector& value) {
    asm volatile("stnp %x1, %x2, %0" : "=Q"(to) : "r"(value[0]), "r"(value[1]));
  }
  template <Move move>
  [[gnu::flatten]] static void pass(std::span<std::byte> memory, std::byte* target, std::uint64_t rounds) {
    stream_rounds<NeonVectors, move>(memory, target, rounds);
  }
};

}  // namespace

StreamPass narrow_stream_pass(Move move) { return stream_pass_of<NeonVectors>(move); }

StreamPass widest_stream_pass(Move move) { return narrow_stream_pass(move); }

}  // namespace rib
