#pragma once

#include <cstdint>
#include <map>
#include <rib/setup.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace rib::bridge {

/// What a Google Benchmark says of itself once its loop has ended.
struct Remarks {
  struct Counter {
    std::string name;
    double value = 0;
    std::uint32_t flags = 0;  ///< those of `benchmark::Counter`
  };

  std::string family;
  std::int64_t family_index = 0;
  int time_unit = 0;            ///< a `benchmark::TimeUnit`
  std::int64_t iterations = 0;  ///< of the loop that the counters are about
  std::int64_t repetitions = 1;
  std::string label;
  std::vector<Counter> counters;
  int complexity = 0;  ///< a `benchmark::BigO`
  std::int64_t complexity_n = 0;
  double own_term = 0;
  std::map<std::string, std::string> context;  ///< of its suite
};

/// A benchmark has called `SkipWithError`.
struct SkippedWithError : Skip {
  using Skip::Skip;
};
/// What begins its reason.
inline constexpr std::string_view error_mark = "error: ";

std::string encode_remarks(const Remarks& remarks);
Remarks decode_remarks(const std::string& bytes);

}  // namespace rib::bridge
