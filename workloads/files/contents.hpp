#pragma once

#include <cstdint>
#include <string_view>

#include "platform/mapping.hpp"
#include "workloads/files/schedule.hpp"

namespace rib::files {

/// What the files hold: random bytes, with a stamp of its place in every sector. No file system can compress
/// or share that, a misplaced or stale sector shows, and making a block costs one store a sector.
class Contents {
 public:
  Contents(std::uint64_t longest_block_bytes, std::uint64_t seed);

  /// Valid until the next call. Aligned in memory as the block is in its file, up to a page.
  std::string_view of(const Block& block);
  /// Changes every sector.
  void renew() { ++edition_; }

 private:
  Mapping random_;
  std::uint64_t edition_;
};

}  // namespace rib::files
