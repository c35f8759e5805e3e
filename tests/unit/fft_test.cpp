#include <complex>
#include <numbers>
#include <random>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "workloads/fft/transform.hpp"

namespace rib::test {
namespace {

using Complex = std::complex<double>;

Complex direct_dft(const std::vector<Complex>& input, std::size_t frequency) {
  Complex sum = 0;
  for (std::size_t i = 0; i < input.size(); ++i) {
    const double turns =
        static_cast<double>(i * frequency % input.size()) / static_cast<double>(input.size());
    sum += input[i] * std::polar(1.0, -2 * std::numbers::pi * turns);
  }
  return sum;
}

TEST_CASE("the three FFTs agree with a direct DFT") {
  const std::string method = GENERATE("simple", "fftw-in-place", "fftw-out-of-place");
  const std::uint64_t length = GENERATE(1U, 2U, 8U, 512U);
  const Instance fft("fft", {{"method", method}, {"size", length * 16}});
  const Transform transform(fft.setup());
  std::mt19937_64 random(length);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (Complex& number : transform.input()) number = {uniform(random), uniform(random)};
  const std::vector<Complex> input(transform.input().begin(), transform.input().end());

  transform.execute();

  double worst = 0;
  for (std::size_t k = 0; k < length; ++k)
    worst = std::max(worst, std::abs(transform.output()[k] - direct_dft(input, k)));
  CHECK(worst < 1e-10);
  CHECK((transform.output().data() != transform.input().data()) == (method == "fftw-out-of-place"));
}

TEST_CASE("FFTW plans once, and later runs use its wisdom") {
  Instance first("fft", {{"size", 4 * KiB}});
  first.run();
  REQUIRE(first.host.state.size() == 1);

  Instance second("fft", {{"size", 4 * KiB}});
  second.host.state = first.host.state;
  second.host.state.begin()->second += " ";  // planning again would overwrite this mark
  second.run();
  CHECK(second.host.state.begin()->second.back() == ' ');
  CHECK(second.host.flags.empty());
}

TEST_CASE("wisdom that FFTW cannot use is replaced, and the point is flagged") {
  Instance first("fft", {{"size", 1 * KiB}});
  first.run();
  Instance second("fft", {{"size", 1 * KiB}});
  second.host.state[first.host.state.begin()->first] = "damaged";
  second.run();
  CHECK(second.host.flags == std::set<std::string>{"new-fftw-plan"});
}

TEST_CASE("impossible FFT sizes are skipped with the reason") {
  CHECK_THROWS_WITH(Instance("fft", {{"method", "simple"}, {"size", 48 * KiB}}).needs(),
                    Says("power of two"));
  CHECK_THROWS_AS(Instance("fft", {{"size", 100UL}}).needs(), Skip);
  CHECK_NOTHROW(Instance("fft", {{"size", 48 * KiB}}).needs());
}

}  // namespace
}  // namespace rib::test
