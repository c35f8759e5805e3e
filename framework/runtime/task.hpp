#pragma once

// What the supervisor asks of a process that it starts. A task is a word, followed by numbers.

#include <span>
#include <string>
#include <string_view>

namespace rib::runtime {

/// Does one process's part of a job. The numbers are the process, and inherited file descriptors: the job,
/// the sample buffer, and a file for the worker's notes.
inline constexpr std::string_view work_task = "--worker";
/// Answers questions about a plug-in, on the socket with this file descriptor.
inline constexpr std::string_view inspect_task = "--inspect";

/// `rib` gets its task as arguments. A plug-in's process gets "PID FFT COUNTING TASK..." in this variable,
/// with the file descriptors of the two modules, and on a second line the user's own LD_PRELOAD.
inline constexpr const char* task_variable = "RIB_TASK";

int work(int process, int job_fd, int buffer_fd, int notes_fd);
int inspect(int socket_fd);

inline bool is_task(std::span<const std::string> words) {
  return (words.size() == 5 && words[0] == work_task) || (words.size() == 2 && words[0] == inspect_task);
}

/// Returns the exit status.
inline int do_task(std::span<const std::string> words) {
  const auto number = [&](std::size_t i) { return std::stoi(words[i]); };
  return words[0] == work_task ? work(number(1), number(2), number(3), number(4)) : inspect(number(1));
}

}  // namespace rib::runtime
