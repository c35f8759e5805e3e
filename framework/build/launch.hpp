#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace rib::build {

/// The one in which Python files run. Throws InputError if there is none.
const std::filesystem::path& python_interpreter();

/// How a process is started in which a plug-in's symbols and libraries come first, as in a program of its
/// own, and the runtime takes the place of `main`.
class Launch {
 public:
  /// An empty path gives `rib` itself, which holds the built-in workloads. Throws InputError for a file that
  /// the loader would not take.
  explicit Launch(const std::filesystem::path& given);

  /// Replaces a child process. `task` is for `runtime::do_task`, and the process keeps `files` open.
  [[noreturn]] void exec(const std::vector<std::string>& task, std::span<const int> files) const;

 private:
  std::string program_ = "/proc/self/exe";  ///< this path stays the same build even if rib is rebuilt
  std::vector<std::string> command_ = {"rib"};
  std::string preloaded_;  ///< empty for `rib`
  std::vector<int> files_;
  std::string trees_;  ///< for a Python file of a revision: the work tree and its copy, a line each
};

}  // namespace rib::build
