#pragma once

// The workload `command` as planning sees it: its parameters, and what they ask to be run. It is no
// `Workload` of the SDK, since its copies run side by side and each file gives it parameters of its own.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "plan/sections.hpp"
#include "plan/workload_type.hpp"

namespace rib {

inline constexpr std::string_view command_workload = "command";
/// The `quantum` of a program that is never stopped.
inline constexpr std::string_view whole_runs = "whole";

inline constexpr std::string_view usual_quantum = "500us";

/// Why a line that ends before its work does cannot be compared.
inline constexpr std::string_view left_running_reason =
    "it ended before processes that it had started, so its time leaves their work out; have it wait for "
    "them, or start a server in prepare";
/// What follows the failure of a program that ran well when it was never stopped.
inline constexpr std::string_view stopping_breaks =
    "RIB stops and continues it at each turn, which makes calls such as epoll_wait fail with EINTR";

/// The figures of a command, in the order of their declaration.
enum class CommandFigure : std::size_t {
  lost_ns_per_turn,
  idle_ns_per_turn,
  interferences,
  turns,
  runnable_threads,
  peak_bytes,
  busy_cpus
};

/// Whether the copies of a program run side by side.
enum class Copies : std::size_t {
  chosen,  ///< unless a trial shows that they would write one file
  together,
  apart,  ///< each takes all its turns before the next begins
  trial,  ///< every repeat is such a trial
};
/// The values of the parameter `copies`, in that order.
inline constexpr std::array<std::string_view, 4> copies_names = {"chosen", "together", "apart", "trial"};

WorkloadType command_type();
inline bool is_command(const WorkloadType& type) {
  return type.name == command_workload && type.plugin.empty();
}
/// With a parameter for each key of the section's tables `vars` and `env`, and with the folder of its line.
WorkloadType command_type_for(const WorkloadType& plain, const Section& section);
/// Throws InputError if the values cannot be run.
Needs command_needs(const WorkloadType& type, const NeedsQuery& query);

/// What one copy of a program runs. Every {NAME} is filled in.
struct Invocation {
  std::vector<std::string> line;
  std::vector<std::string> prepare;      ///< empty for nothing
  std::vector<std::string> cleanup;      ///< likewise
  std::vector<std::string> environment;  ///< NAME=VALUE, beside what RIB was given
  std::vector<std::string> uncached;     ///< files and folders
  std::string input;
  std::string folder;
  std::string scratch;
  std::optional<double> quantum_ns;  ///< empty for whole runs
  std::uint64_t every = 0;
  double head_start_ns = 0;
  bool by_wall_clock = false;
  int accepted_status = 0;  ///< beside 0
  Copies copies = Copies::chosen;
};

/// Throws InputError, which names the parameter.
Invocation invocation_of(const WorkloadType& type, std::span<const Value> values, const std::string& scratch);
/// Empty for "whole". Throws InputError.
std::optional<double> parse_quantum_ns(std::string_view text);
/// The programs and scripts that the line starts and the file that it is given, as far as they can be read.
/// For a program that `prepare` or the line itself builds, its sources stand in.
std::vector<std::filesystem::path> inputs_of(const WorkloadType& type, std::span<const Value> values);

}  // namespace rib
