#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

struct ProcessResult {
  int status = 0;  ///< the exit status, or 128 plus the signal
  std::string out;
  std::string err;
};

/// Runs a program, without a shell, and waits for it. Throws std::system_error if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {},
                          const std::filesystem::path& folder = ".",
                          const std::filesystem::path& temporary_folder = {});

/// "exited with status 3" or "crashed: ...", for a wait status.
std::string describe_end(int status);

/// Whether PATH holds an executable of this name.
bool program_exists(std::string_view name);

/// The form that execv and posix_spawn take; it points into `command`.
std::vector<char*> argument_vector(const std::vector<std::string>& command);

}  // namespace rib
