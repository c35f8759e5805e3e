#pragma once

// What a store holds of `rib profile`. docs/profile.md describes the figures.

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "store/records.hpp"

namespace rib {

namespace profile_kind {
inline constexpr std::string_view region = "region";
inline constexpr std::string_view lock = "lock";
inline constexpr std::string_view call = "call";
inline constexpr std::string_view program = "program";
}  // namespace profile_kind

/// Numbers under the names of their columns. One that was not measured is absent.
using ProfileFigures = std::map<std::string, double>;

/// NaN if it is absent.
inline double figure_in(const ProfileFigures& figures, const std::string& name) {
  const auto found = figures.find(name);
  return found != figures.end() ? found->second : std::numeric_limits<double>::quiet_NaN();
}

/// One run's totals for a region, a function, or the locks of one name.
struct ProfileEntry {
  std::string kind;
  std::string name;
  std::string group;
  ProfileFigures figures;
  /// Place 0 counts what took under 1 ns, and place i what took from 2^(i-1) to 2^i.
  std::vector<double> histogram;
  std::vector<double> wait_histogram;
};

/// One run of a program.
struct ProfileRun {
  std::int64_t id = 0;
  std::string uid;
  MachineRecord machine;
  std::string name;
  std::string variant;
  std::string started;
  std::string release;
  std::string kernel;
  std::vector<std::string> command;
  std::string options;  ///< those of rib profile that change what is recorded
  std::vector<std::string> counters;
  std::string failure;                           ///< how it ended, unless with status 0
  ProfileFigures figures;                        ///< of the whole program, and of the machine
  std::map<std::string, ProfileFigures> floors;  ///< of one event, by kind
  std::vector<std::string> warnings;
  std::vector<ProfileEntry> entries;
};

/// One pass through a region. What was not measured is NaN.
struct RegionSample {
  std::string name;
  std::int64_t thread = 0;
  double start_ns = 0;  ///< since the program started
  double ns = 0;
  double cpu_ns = 0;
  std::vector<double> counts;  ///< one for each of the run's counters
};
using RegionSampleVisitor = std::function<void(const RegionSample&)>;

}  // namespace rib
