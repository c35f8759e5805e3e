// A pipeline as a plain program, in which RIB has no part.
//
//   stages_plain STAGE...
//
// It prints the sum of the stages' warm times in nanoseconds, and then what a request takes in batches of 1,
// 8 and 64, as multiples of that.

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <span>
#include <vector>

#include "stages.hpp"

namespace {

using Clock = std::chrono::steady_clock;

double request_ns(std::span<const std::function<void()>> stages, int batch) {
  constexpr int requests = 64;
  const auto handle_all = [&] {
    for (int done = 0; done < requests; done += batch) {
      for (const auto& stage : stages) {
        for (int i = 0; i < batch; ++i) stage();
      }
    }
  };
  for (const auto end = Clock::now() + std::chrono::milliseconds(3); Clock::now() < end;) handle_all();
  const Clock::time_point start = Clock::now();
  handle_all();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count() / requests;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t rounds = 9;
  std::vector<std::function<void()>> stages;
  for (const char* const name : std::span(argv + 1, argv + argc)) stages.push_back(make_stage(name));
  std::array<std::vector<double>, 4> figures;
  for (std::size_t round = 0; round < rounds; ++round) {
    double warm_ns = 0;
    for (const auto& stage : stages) warm_ns += request_ns({&stage, 1}, 1);
    figures[0].push_back(warm_ns);
    for (std::size_t i = 1; i < figures.size(); ++i)
      figures[i].push_back(request_ns(stages, 1 << 3 * (i - 1)) / warm_ns);
  }
  for (std::vector<double>& values : figures) {
    std::ranges::sort(values);
    std::cout << values[rounds / 2] << ' ';
  }
}
