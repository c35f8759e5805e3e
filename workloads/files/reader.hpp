#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <rib/meter.hpp>
#include <vector>

#include "base/files.hpp"
#include "platform/mapping.hpp"
#include "workloads/files/job.hpp"

namespace rib::files {

/// Reads files, which may be the user's, and times each call. It opens nothing for writing.
class Reader {
 public:
  /// Of a longer pass, the times of evenly spaced calls are kept.
  static constexpr std::uint64_t most_times = 1 << 20;

  /// `job` must outlive it.
  Reader(std::vector<std::filesystem::path> paths, const Job& job);

  /// Gives each file its cached share, and opens the streams for a new pass. If it `insists`, it throws when
  /// a share cannot be had.
  void prepare(bool insists);
  void read(const Block& block);
  void close() { open_.clear(); }

  /// The calls a second since `prepare`, and the percentiles of their times.
  void report(Meter& meter);
  /// Of all the files together.
  [[nodiscard]] std::optional<std::uint64_t> extents() const;

 private:
  struct Call {
    float ticks;
    bool is_random;
  };

  std::vector<std::filesystem::path> paths_;
  const Job& job_;
  Mapping buffer_;
  std::uint64_t spacing_;  ///< the time of one call in so many is kept
  Mapping times_;
  std::vector<FileDescriptor> open_;  ///< by stream
  std::uint64_t calls_ = 0;
  std::size_t kept_ = 0;
};

}  // namespace rib::files
