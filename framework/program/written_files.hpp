#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "plan/command.hpp"

namespace rib::program {

/// The files outside its scratch folder that one run of a program has to do with, and that change while it
/// runs. It knows those that the line names, and those that a process has open for writing when it looks.
class WrittenFiles {
 public:
  /// A file may be open too briefly to be seen. So a trial also watches the working folder with its entries,
  /// and whatever lies below a folder that the line names.
  WrittenFiles(const Invocation& invocation, std::filesystem::path scratch, bool is_trial);

  void look_at(std::span<const pid_t> processes);
  [[nodiscard]] std::vector<std::string> changed() const;

 private:
  /// Returns whether it is new, and one to watch.
  bool watch(const std::filesystem::path& path);
  /// When it last changed; 0 for what is neither a regular file nor a folder in a trial.
  [[nodiscard]] std::int64_t changed_ns(const std::filesystem::path& path) const;

  std::filesystem::path scratch_;
  bool is_trial_;
  std::int64_t began_ns_;
  std::size_t room_ = 0;  ///< for further files
  std::map<std::filesystem::path, std::int64_t> first_seen_ns_;
};

}  // namespace rib::program
