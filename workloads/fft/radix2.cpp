#include "workloads/fft/radix2.hpp"

#include <cstddef>
#include <numbers>
#include <utility>

namespace rib {
namespace {

using Complex = std::complex<double>;

// operator* also handles infinities, through a library call.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

void reverse_index_bits(std::span<Complex> data) {
  std::size_t reversed = 0;
  for (std::size_t i = 1; i < data.size(); ++i) {
    std::size_t bit = data.size() / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(data[i], data[reversed]);
  }
}

}  // namespace

void radix2_transform(std::span<Complex> data) {
  reverse_index_bits(data);
  for (std::size_t half = 1; half < data.size(); half *= 2) {
    const Complex turn = std::polar(1.0, -std::numbers::pi / static_cast<double>(half));
    for (std::size_t block = 0; block < data.size(); block += 2 * half) {
      Complex twiddle = 1;
      for (std::size_t i = block; i < block + half; ++i) {
        const Complex odd = times(twiddle, data[i + half]);
        data[i + half] = data[i] - odd;
        data[i] += odd;
        twiddle = times(twiddle, turn);
      }
    }
  }
}

}  // namespace rib
