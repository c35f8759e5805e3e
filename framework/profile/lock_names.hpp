#pragma once

#include <span>
#include <string>
#include <vector>

#include "profile/arena.hpp"

namespace rib::profile {

/// An address in a program or library that stands for some locks.
struct LockPlace {
  Origin origin = Origin::static_lock;
  std::string file;
  std::uint64_t address = 0;
};

/// A name for each, such as `table_mutex`, `pool+0x28` or `made in Cache::Cache #2`. They hold no address of
/// code where there are symbols, so that they stay the same from one version of a program to the next.
std::vector<std::string> lock_names(std::span<const LockPlace> places);

}  // namespace rib::profile
