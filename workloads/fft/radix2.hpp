#pragma once

#include <complex>
#include <span>

namespace rib {

/// The forward transform in place, as a textbook gives it: no tables, no tuning, a few hundred bytes of code.
/// The length is a power of two.
void radix2_transform(std::span<std::complex<double>> data);

}  // namespace rib
