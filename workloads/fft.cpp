#include <bit>
#include <cmath>
#include <cstdint>
#include <rib/workload.hpp>

#include "workloads/fft/transform.hpp"

namespace rib {
namespace {

class Fft : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {choice_parameter("method", {"fftw-in-place", "fftw-out-of-place", "simple"},
                                            "FFTW, or a plain radix-2 transform"),
                           size_parameter("size", 32 * KiB, "The input, at 16 B a complex number")
                               .at_least(sizeof(Transform::Complex))
                               .at_most(16 * GiB)},
            .library_version = fftw_version};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t bytes = setup.bytes("size");
    const bool simple = setup.text("method") == "simple";
    if (bytes % sizeof(Transform::Complex) != 0) throw Skip("size must be a multiple of 16 B");
    if (simple && !std::has_single_bit(bytes))
      throw Skip("the simple method needs a size that is a power of two");
    const double length = static_cast<double>(bytes) / sizeof(Transform::Complex);
    return {.memory_bytes = simple ? bytes : 3 * bytes,  // FFTW's tables and buffers
            .setup_ns = simple ? 0 : 1e6,
            .call_ns = length * (1 + std::log2(length) * (simple ? 1.5 : 0.3))};
  }

  explicit Fft(const Setup& setup) : transform_(setup), seed_(static_cast<std::uint32_t>(setup.seed())) {}

  void run(Meter& meter) override {
    refill();
    meter.interfere();
    meter.start();
    transform_.execute();
    meter.stop();
  }

 private:
  // Transformed over and over, the data would overflow to NaN. It is computed, not copied, because a
  // second buffer would compete for the caches.
  void refill() {
    std::uint32_t state = seed_;
    for (Transform::Complex& number : transform_.input()) {
      state += 0x9e3779b9;
      const double value = static_cast<std::int32_t>(state) * 0x1p-31;
      number = {value, 0.5 - value * value};
    }
  }

  Transform transform_;
  std::uint32_t seed_;
};

RIB_REGISTER(Fft, "fft", "A forward Fourier transform of complex doubles");

}  // namespace
}  // namespace rib
