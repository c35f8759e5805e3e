#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "counters/request.hpp"
#include "profile/arena.hpp"
#include "profile/launch.hpp"

namespace rib::profile {

/// What to record, beyond regions.
struct Choices {
  bool locks = true;
  bool calls = false;
  bool lock_counters = false;
  std::uint64_t samples = 4096;        ///< of regions, for each thread
  std::vector<counters::Pass> passes;  ///< which are all counted at once
};

inline constexpr std::uint64_t most_samples = 2'000'000;

/// An arena, and the environment that leads a program to it.
class Recorder {
 public:
  Recorder(const Choices& choices, double ticks_per_ns, const Costs& costs = {});

  /// Our own, with the library in front of what is already preloaded.
  [[nodiscard]] std::vector<std::string> environment() const;
  [[nodiscard]] Arena& arena() const { return *arena_; }

  /// Has a process of our own fill in the floors and the costs. The arena is then good for nothing else.
  void measure_floors();

 private:
  struct Unmap {
    void operator()(Arena* arena) const;
  };

  Preload library_;
  FileDescriptor memory_;
  std::unique_ptr<Arena, Unmap> arena_;
};

}  // namespace rib::profile
