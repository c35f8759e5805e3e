#include "base/process.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/child.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rib {

std::vector<char*> argument_vector(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input,
                          const std::filesystem::path& folder,
                          const std::filesystem::path& temporary_folder) {
  // Files in memory never fill up as pipes do, so nothing has to be read while the child runs.
  const auto in = FileDescriptor::in_memory("input");
  const auto out = FileDescriptor::in_memory("output");
  const auto err = FileDescriptor::in_memory("errors");
  in.write_all(input);
  lseek(in.get(), 0, SEEK_SET);

  const auto failure = FileDescriptor::in_memory("failure");
  const int status = Child(Child::Kind::tool, [&] {
                       dup2(in.get(), STDIN_FILENO);
                       dup2(out.get(), STDOUT_FILENO);
                       dup2(err.get(), STDERR_FILENO);
                       if (!temporary_folder.empty()) setenv("TMPDIR", temporary_folder.c_str(), 1);
                       if (chdir(folder.c_str()) == 0)
                         execvp(command.at(0).c_str(), argument_vector(command).data());
                       failure.write_all(std::to_string(errno));
                     }).wait();
  if (const std::string error = failure.contents(); !error.empty())
    throw std::system_error(std::stoi(error), std::generic_category(), "cannot start " + command[0]);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.contents(), err.contents()};
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "was killed, by hand or for lack of memory";
  return fmt::format("crashed: {} (signal {})", strsignal(WTERMSIG(status)), WTERMSIG(status));
}

bool program_exists(std::string_view name) {
  const char* const path = std::getenv("PATH");
  return std::ranges::any_of(split(path != nullptr ? path : "", ':'), [&](const std::string& folder) {
    return access((std::filesystem::path(folder) / name).c_str(), X_OK) == 0;
  });
}

}  // namespace rib
