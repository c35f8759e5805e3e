#include "study/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

std::size_t place_of(const Stage& stage, std::string_view parameter) {
  const std::vector<Parameter>& all = stage.type->declaration.parameters;
  return static_cast<std::size_t>(std::ranges::find(all, parameter, &Parameter::name) - all.begin());
}

}  // namespace

std::vector<Subject> read_program(const std::string& line, const ProgramOptions& options, Request& request) {
  if (trim(line).empty()) throw InputError("a program's line is empty");
  const std::string name = one_line(hide_secrets(line));
  ExperimentFile file = parse_experiment_file({name, {}, ""});
  file.measure.where = name;
  const auto add = [&](const std::string& key, const std::string& value) {
    file.measure.settings.push_back({key, name, {}, {value}});
  };
  add("workload", std::string(command_workload));
  add("line", line);
  if (options.shell) add("shell", "true");
  if (options.quantum) add("quantum", *options.quantum);
  if (options.accept_status) add("accept_status", *options.accept_status);
  if (!options.uncached.empty()) add("uncached", join(options.uncached, "\n"));
  for (const std::string& assignment : options.assignments) {
    const std::string where = "--set " + assignment.substr(0, 80);
    const std::string whole =
        name_key(assignment).starts_with("measure.") ? assignment : "measure." + assignment;
    const std::string key = name_key(whole.substr(0, whole.find('=')));
    if (key == "measure.workload" || key == "measure.line")
      throw InputError(where + ": the line is given already");
    override_setting(file, whole, where);
  }
  std::vector<Subject> subjects = subjects_of(std::move(file), request);
  try {
    for (const Subject& subject : subjects) invocation_of(*subject.stage.type, subject.stage.values, "/");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
  return subjects;
}

const std::string& text_of(const Stage& stage, std::string_view parameter) {
  return std::get<std::string>(stage.values.at(place_of(stage, parameter)));
}

void set_value(Stage& stage, std::string_view parameter, Value value) {
  stage.values.at(place_of(stage, parameter)) = std::move(value);
}

void set_quantum(Stage& stage, double ns) {
  set_value(stage, "quantum", ns < 1e6 ? fmt::format("{:g}us", ns / 1e3) : fmt::format("{:g}ms", ns / 1e6));
}

Copies copies_of(const Stage& stage) { return invocation_of(*stage.type, stage.values, "/").copies; }

void set_copies(Stage& stage, Copies copies) {
  set_value(stage, "copies", std::string(copies_names.at(static_cast<std::size_t>(copies))));
}

void let_run_freely(Subject& subject, const Cpu& cpu) {
  set_value(subject.stage, "quantum", std::string(whole_runs));
  set_value(subject.stage, "clock", std::string("wall"));
  if (subject.cpus == 0) subject.cpus = 1 + cpu.elsewhere.size() + (cpu.sibling ? 1 : 0);
}

Estimate figure_of(const PointSummary& row, CommandFigure figure) {
  const auto index = static_cast<std::size_t>(figure);
  return index < row.figures.size() ? row.figures[index] : Estimate();
}

Lab::Handle add_trial(Lab& lab, Subject subject, const std::string& title) {
  let_run_freely(subject, lab.request().batch.cpu);
  set_copies(subject.stage, Copies::trial);
  subject.stage.title = title;
  return lab.add((title.empty() ? subject.name : one_line(title)) + " alone", subject.cpus, {{subject.stage}},
                 {1});
}

// A first run may wait for files that later ones find cached, and other load may hold any run up. So what is
// unusual must be seen in every one of several runs.
Trial run_trial(Lab& lab, Lab::Handle point, const Subject& subject) {
  Subject free = subject;
  let_run_freely(free, lab.request().batch.cpu);
  const auto read = [&] {
    const PointSummary& row = lab.rows(point).front();
    Trial trial{.failure = lab.failure(point),
                .writes_file = row.has(flag::writes_file),
                .leaves_processes = row.has(flag::left_running)};
    for (const RunResult& run : row.runs) {
      const auto figure = [&](CommandFigure which) {
        return run.figures.at(static_cast<std::size_t>(which));
      };
      // More threads or time than its CPUs allow only took turns on them.
      const auto keep_nearest_one = [&](double& kept, CommandFigure which) {
        const double value = std::min(figure(which), static_cast<double>(free.cpus));
        if (std::isnan(kept) || std::abs(value - 1) < std::abs(kept - 1)) kept = value;
      };
      trial.wall_ns = std::fmin(trial.wall_ns, run.ns);
      trial.peak_bytes = std::fmax(trial.peak_bytes, figure(CommandFigure::peak_bytes));
      keep_nearest_one(trial.parallel_threads, CommandFigure::runnable_threads);
      keep_nearest_one(trial.busy_cpus, CommandFigure::busy_cpus);
    }
    return trial;
  };
  constexpr std::uint64_t most_trials = 5;
  constexpr double spare_ns = 1e9;  // for the runs after the second
  for (std::uint64_t runs = 1;; ++runs) {
    lab.want(point, runs);
    lab.measure();
    Trial trial = read();
    const bool is_plain = std::abs(trial.busy_cpus - 1) < clock_tolerance / 2 && !trial.uses_several_cpus();
    if (!trial.is_ok() || is_plain || runs == most_trials ||
        static_cast<double>(runs - 1) * trial.wall_ns > spare_ns)
      return trial;
  }
}

std::string line_of(std::vector<std::string> words, bool is_for_shell) {
  const std::string& first = words.front();
  if (words.size() == 1 &&
      (is_for_shell || (first.find(' ') != std::string::npos && !std::filesystem::exists(first))))
    return first;
  if (is_for_shell) throw InputError("with --shell, put the whole line in one pair of quotes");
  for (std::string& word : words) word = shell_word(word);
  return join(words, " ");
}

}  // namespace rib
