// Linked with one allocator after another.

#include <benchmark/benchmark.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace {

void NewAndDelete(benchmark::State& state) {
  for (auto _ : state) {
    void* memory = operator new(static_cast<std::size_t>(state.range(0)));
    benchmark::DoNotOptimize(memory);
    operator delete(memory);
  }
}
BENCHMARK(NewAndDelete)->Arg(32)->Arg(65536);

void ManyAtOnce(benchmark::State& state) {
  std::vector<std::unique_ptr<int>> held(1000);
  for (auto _ : state) {
    for (auto& one : held) one = std::make_unique<int>(1);
    for (auto& one : held) one.reset();
  }
}
BENCHMARK(ManyAtOnce);

void MapOfStrings(benchmark::State& state) {
  for (auto _ : state) {
    std::map<unsigned, std::string> names;
    for (unsigned i = 0; i < 200; ++i) names.emplace(i * 37 % 200, std::string(20 + i % 60, 'x'));
    benchmark::DoNotOptimize(names);
  }
}
BENCHMARK(MapOfStrings);

}  // namespace

BENCHMARK_MAIN();
