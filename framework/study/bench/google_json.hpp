#pragma once

#include <span>
#include <string>

#include "study/bench/bench.hpp"

namespace rib::bench {

/// The document that Google Benchmark writes with `--benchmark_format=json`. Its times are the warm ones, and
/// the others are counters.
std::string google_json(std::span<const Result> results, const std::string& title,
                        const MachineRecord& machine, const std::string& started);

}  // namespace rib::bench
