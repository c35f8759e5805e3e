#pragma once

// Programs as the subjects of studies.

#include <optional>
#include <string>
#include <vector>

#include "plan/command.hpp"
#include "study/lab.hpp"

namespace rib {

/// What the command line says of every program.
struct ProgramOptions {
  bool shell = false;
  std::optional<std::string> quantum;
  std::optional<std::string> accept_status;
  std::vector<std::string> assignments;  ///< KEY=VALUE, for the parameters of `command`
  std::vector<std::string> uncached;
};

/// One word with spaces is a whole line in quotes, unless a file has that name.
std::string line_of(std::vector<std::string> words, bool is_for_shell);
/// A subject for each point that the assignments sweep.
std::vector<Subject> read_program(const std::string& line, const ProgramOptions& options, Request& request);

/// Of a command's stage.
const std::string& text_of(const Stage& stage, std::string_view parameter);
void set_value(Stage& stage, std::string_view parameter, Value value);
void set_quantum(Stage& stage, double ns);
Copies copies_of(const Stage& stage);
void set_copies(Stage& stage, Copies copies);
/// Has it run from start to end, timed by the wall clock, on every CPU unless its experiment names a number.
void let_run_freely(Subject& subject, const Cpu& cpu);

/// Unknown for a row without runs.
Estimate figure_of(const PointSummary& row, CommandFigure figure);

/// What a program does when it runs freely and alone.
struct Trial {
  Failure failure;
  double wall_ns = unknown;
  double parallel_threads = unknown;  ///< those that were ready to run, up to the number of its CPUs
  double peak_bytes = unknown;        ///< unknown, like the last, if it ended within a millisecond
  double busy_cpus = unknown;         ///< below 1 by the share of its time for which it waits
  bool writes_file = false;           ///< the same one in every run, outside its scratch folder
  bool leaves_processes = false;

  [[nodiscard]] bool is_ok() const { return failure.kind == Failure::Kind::none; }
  /// For so much of its time that CPU time does not speak for it.
  [[nodiscard]] bool waits() const { return busy_cpus < 0.95; }
  [[nodiscard]] bool uses_several_cpus() const { return busy_cpus > 1.05 || parallel_threads > 1.25; }
};

/// The ratio of two programs' CPU times may lie so far from that of their wall times.
inline constexpr double clock_tolerance = 0.01;

/// Messages call the program `title`, if that is not empty.
Lab::Handle add_trial(Lab& lab, Subject subject, const std::string& title);
Trial run_trial(Lab& lab, Lab::Handle point, const Subject& subject);

/// They make a run of programs worth the start of its processes.
inline constexpr RunLimits program_limits{1, 32, 100e6};

}  // namespace rib
