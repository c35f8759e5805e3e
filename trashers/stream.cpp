#include <cstdint>
#include <rib/workload.hpp>
#include <span>

#include "platform/mapping.hpp"

namespace rib {
namespace {

using Vector [[gnu::vector_size(16)]] = std::uint64_t;

class Stream : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {size_parameter("size", 2 * MiB, "The buffer, passed once a call"),
                           choice_parameter("access", {"read", "write"}, "Writing leaves the lines dirty")}};
  }

  static Needs needs(const Setup& setup) {
    const auto bytes = static_cast<double>(setup.bytes("size"));
    return {.memory_bytes = setup.bytes("size"), .setup_ns = 0.6 * bytes, .call_ns = 0.05 * bytes};
  }

  explicit Stream(const Setup& setup)
      : memory_(setup.bytes("size")), writes_(setup.text("access") == "write") {}

  void run(Meter& meter) override {
    // Volatile, so that every access happens, and writing does not become a memset that bypasses the caches.
    const std::span<volatile Vector> vectors(reinterpret_cast<volatile Vector*>(memory_.data()),
                                             memory_.size() / sizeof(Vector));
    meter.interfere();
    if (writes_) {
      meter.start();
#pragma GCC unroll 8
      for (volatile Vector& vector : vectors) vector = Vector{1, 1};
      meter.stop(vectors.size_bytes());
    } else {
      meter.start();
#pragma GCC unroll 8
      for (volatile Vector& vector : vectors) [[maybe_unused]]
        const Vector loaded = vector;
      meter.stop(vectors.size_bytes());
    }
  }

 private:
  Mapping memory_;
  bool writes_;
};

RIB_REGISTER(Stream, "stream", "Reads or writes a buffer from start to end; an operation is a byte");

}  // namespace
}  // namespace rib
