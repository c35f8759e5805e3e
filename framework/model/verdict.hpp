#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/response.hpp"

namespace rib {

/// The least slowdown that counts as being sensitive.
inline constexpr double notable_slowdown = 1.1;

/// What a response comes to.
struct Verdict {
  struct Finding {
    std::size_t resource = 0;
    Dose dose;
  };

  double warm_ns = unknown;
  std::optional<Finding> lukewarm;  ///< the worse of data and code trashing that clears the private caches
  std::optional<Finding> cold;      ///< the same for all caches
  std::vector<Finding> onsets;      ///< from where each resource matters, the one that matters most first
  bool has_intervals = false;
};

/// `response` must be complete.
Verdict judge(const Response& response, double lukewarm_bytes, double cold_bytes);

/// The verdict in plain words, a line each.
std::vector<std::string> describe_verdict(const Verdict& verdict);

}  // namespace rib
