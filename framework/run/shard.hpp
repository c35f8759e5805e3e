#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "plan/plan.hpp"

namespace rib {

/// One of `count` shares of a batch, numbered from 1.
struct Shard {
  std::uint64_t number = 1;
  std::uint64_t count = 1;
};

/// "2/8".
Shard parse_shard(std::string_view text);

/// The runs of one point that are to be measured, as the half-open range of their numbers from 0.
struct RunRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// A unit is one run of a group of points that takes about a minute.
std::uint64_t count_units(std::span<const Plan> plans);

/// For each plan and point, the shard's runs. Shards take consecutive units, and a group's runs are
/// consecutive, so that they stay on one machine as far as possible and give an interval there.
std::vector<std::vector<RunRange>> runs_of_shard(std::span<const Plan> plans, Shard shard);

}  // namespace rib
