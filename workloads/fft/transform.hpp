#pragma once

#include <fftw3.h>

#include <complex>
#include <memory>
#include <rib/setup.hpp>
#include <span>

#include "platform/mapping.hpp"
#include "workloads/fft/radix2.hpp"

namespace rib {

/// The buffers and plan of one forward transform, for the `fft` workload's `method` and `size`.
class Transform {
 public:
  using Complex = std::complex<double>;

  explicit Transform(const Setup& setup);

  [[nodiscard]] std::span<Complex> input() const { return input_.as<Complex>(); }
  [[nodiscard]] std::span<Complex> output() const {
    return (output_.size() > 0 ? output_ : input_).as<Complex>();
  }

  void execute() const {
    if (plan_) {
      fftw_execute(plan_.get());
    } else {
      radix2_transform(input());
    }
  }

 private:
  void plan_with_wisdom(const Setup& setup);

  Mapping input_;
  Mapping output_;
  std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)> plan_{nullptr, fftw_destroy_plan};
};

}  // namespace rib
