#include <benchmark/benchmark.h>
#include <zlib.h>

#include <vector>

#include "records.hpp"

namespace {

using Bytes = std::vector<Bytef>;

Bytes input_of(const benchmark::State& state) {
  const std::string text = log_of(static_cast<std::size_t>(state.range(0)));
  return {text.begin(), text.end()};
}

void Compress(benchmark::State& state) {
  const Bytes input = input_of(state);
  Bytes output(compressBound(input.size()));
  for (auto _ : state) {
    uLongf size = output.size();
    compress2(output.data(), &size, input.data(), input.size(), static_cast<int>(state.range(1)));
  }
}
BENCHMARK(Compress)->Args({1024, 6})->Args({65536, 1})->Args({65536, 9});

void Uncompress(benchmark::State& state) {
  Bytes plain = input_of(state);
  Bytes packed(compressBound(plain.size()));
  uLongf packed_size = packed.size();
  compress(packed.data(), &packed_size, plain.data(), plain.size());
  for (auto _ : state) {
    uLongf size = plain.size();
    uncompress(plain.data(), &size, packed.data(), packed_size);
  }
}
BENCHMARK(Uncompress)->Arg(65536);

void Crc32(benchmark::State& state) {
  const Bytes input = input_of(state);
  for (auto _ : state) benchmark::DoNotOptimize(crc32_z(0, input.data(), input.size()));
}
BENCHMARK(Crc32)->Arg(64)->Arg(65536);

}  // namespace

BENCHMARK_MAIN();
