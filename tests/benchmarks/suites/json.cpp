// A library of templates, most of whose functions are inlined.

#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>
#include <string>

namespace {

void Parse(benchmark::State& state) {
  const std::string order =
      R"({"id": 48213, "customer": {"name": "A. Buyer", "tags": ["new", "mobile"]}, "paid": true,
    "items": [{"sku": "K-1092", "count": 2, "price": 12.5}, {"sku": "Z-77", "count": 1, "price": 103.99}], "note": null})";
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(nlohmann::json::parse(order).size());
}
BENCHMARK(Parse);

}  // namespace

BENCHMARK_MAIN();
