#include <benchmark/benchmark.h>
#include <re2/re2.h>

#include "records.hpp"

namespace {

void Search(benchmark::State& state, const char* pattern) {
  const std::string text = log_of(static_cast<std::size_t>(state.range(0)));
  const RE2 expression(pattern);
  for (auto _ : state) benchmark::DoNotOptimize(RE2::PartialMatch(text, expression));
}
BENCHMARK_CAPTURE(Search, absent, "(PUT|HEAD) /[a-z]+/[0-9]+ 404")->Arg(64)->Arg(16384);
BENCHMARK_CAPTURE(Search, literal, "DELETE")->Arg(16384);

void Capture(benchmark::State& state) {
  const RE2 expression(R"((\S+) (\w+) \S+ (\d+) \d+)");
  std::string address;
  std::string method;
  int status = 0;
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        RE2::FullMatch("10.0.3.77 GET /items/12 200 5120", expression, &address, &method, &status));
  }
}
BENCHMARK(Capture);

void Compile(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(RE2(R"((\w+)@(\w+)\.(com|org))").ok());
}
BENCHMARK(Compile);

}  // namespace

BENCHMARK_MAIN();
