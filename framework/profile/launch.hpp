#pragma once

#include <sys/resource.h>

#include <filesystem>
#include <rib/ticks.hpp>
#include <string>
#include <vector>

namespace rib::profile {

struct Ending {
  int status = 0;  ///< as wait gives it
  Ticks started = 0;
  Ticks ended = 0;
  rusage usage = {};
};

/// Runs a program with the descriptors, signals and process group that we were given, and waits for it.
/// Signals that are sent to us meanwhile go to it. They stay blocked afterwards, so that they cannot lose
/// what was recorded. Throws InputError if it cannot be started.
Ending launch(const std::filesystem::path& program, const std::vector<std::string>& command,
              const std::vector<std::string>& environment);

/// "exit status 3", "killed by SIGSEGV"; empty for success.
std::string describe_failure(const Ending& ending);

}  // namespace rib::profile
