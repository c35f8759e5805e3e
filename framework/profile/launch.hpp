#pragma once

#include <sys/resource.h>

#include <filesystem>
#include <rib/ticks.hpp>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace rib::profile {

/// Programs come through /proc, so they inherit no descriptor, and may close all that they have.
std::string path_for_others(const FileDescriptor& file);

/// One of the libraries that rib puts into other people's programs.
class Preload {
 public:
  /// Throws if it is not installed.
  explicit Preload(const std::string& file_name);

  /// As it stands in LD_PRELOAD.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Our own, with the library in front of what is already preloaded. That and `variable` are the last two.
  [[nodiscard]] std::vector<std::string> environment(const std::string& variable) const;

 private:
  FileDescriptor file_;
  std::string name_;
};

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
