#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace rib::test {

/// A made-up machine: 32 KiB L1 caches, a 512 KiB L2, an 8 MiB L3, and 1 GiB each of memory and disk.
Resources small_machine();

/// Plans the text of a file called "test.toml", after the given --set assignments.
Plan plan_of(const std::string& text, const std::vector<std::string>& assignments = {},
             const Resources& resources = small_machine());

/// Each point's values, such as "fft simple 4096 | stream 64 read interleaved".
std::vector<std::string> points_of(const Plan& plan);

}  // namespace rib::test
