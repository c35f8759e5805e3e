#include "study/subject.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/python_files.hpp"
#include "base/text.hpp"
#include "build/compile.hpp"
#include "plan/command.hpp"
#include "plan/secrets.hpp"
#include "plan/sources.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

bool is_elf_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) &&
         FileDescriptor::open(path, O_RDONLY).read_up_to(4) == "\177ELF";
}

/// A workload's name wins over a program of that name, which is written ./name.
bool is_plugin(const fs::path& path) {
  return build::is_source(path) || is_python(path) || path.extension() == ".so" ||
         (path.native().find_first_of("./") != std::string::npos && is_elf_file(path));
}

bool exists_as_typed(const std::string& path) {
  std::error_code too_long;
  return fs::exists(path, too_long);
}

std::vector<std::string> names_in(const fs::path& plugin, const Request& request) {
  std::vector<std::string> names;
  for (const WorkloadType& type : workloads_of(plugin, plugin, request)) names.push_back(type.name);
  return names;
}

std::string only_workload_of(const fs::path& plugin, const Request& request) {
  const std::vector<std::string> names = names_in(plugin, request);
  if (names.size() == 1) return names.front();
  throw InputError(fmt::format("{} holds the workloads {}; name one, as in {}", plugin.native(),
                               some_of(names),
                               shell_word(plugin.native()) + ":" + shell_word(names.front())));
}

/// Checked here, so that a mistake is answered with the plug-in's own names and not with the built-in ones.
std::string named_workload_of(const fs::path& plugin, const std::string& name, const Request& request) {
  const std::vector<std::string> names = names_in(plugin, request);
  if (std::ranges::count(names, name_key(name), name_key) > 0) return name;
  throw InputError(
      one_line(fmt::format("{} has no workload '{}'; {}", plugin.native(), name, suggest(name, names))));
}

/// An experiment that measures these workloads, of a plug-in if that is not empty.
ExperimentFile file_measuring(const std::string& operand, const std::string& plugin,
                              std::span<const std::string> workloads) {
  ExperimentFile file = parse_experiment_file({operand, {}, ""});
  if (!plugin.empty()) file.top.settings.push_back({"plugin", operand, fs::current_path(), {plugin}});
  file.measure.where = operand;
  file.measure.settings.push_back({"workload", operand, {}, {workloads.begin(), workloads.end()}});
  const std::string name = workloads.size() == 1 ? workloads.front() : fs::path(plugin).stem().native();
  file.top.settings.push_back({"name", operand, {}, {name}});
  return file;
}

void set_parameters(ExperimentFile& file, std::span<const std::string> assignments) {
  for (const std::string& assignment : assignments) {
    const std::string where = "--set " + assignment.substr(0, 80);
    const std::string key = name_key(assignment.substr(0, assignment.find('=')));
    const bool is_bare =
        key.find('.') == std::string::npos || key.starts_with("vars.") || key.starts_with("env.");
    if (key == "workload" || key == "measure.workload" || !(is_bare || key.starts_with("measure.")))
      throw InputError(where + ": only the workload's parameters can be set here; rib run sets anything");
    override_setting(file, is_bare ? "measure." + assignment : assignment, where);
  }
}

/// A workload's name wins over a file of that name, which is written ./name.
bool is_experiment(const std::string& operand) {
  const std::vector<Source> shipped = shipped_sources();
  if (operand.find_first_of("./") != std::string::npos && exists_as_typed(operand)) return true;
  return lower_case(operand).ends_with(".toml") ||
         std::ranges::count(shipped, lower_case(operand), &Source::name) > 0;
}

ExperimentFile file_for(const std::string& operand, const Request& request) {
  const std::string path = file_part(operand);
  if (!is_plugin(path) && is_experiment(operand)) {
    std::vector<Source> sources = find_sources({&operand, 1});
    if (sources.size() > 1) throw InputError(operand + " holds several experiments; name one");
    return parse_experiment_file(std::move(sources.front()));
  }
  if (!is_plugin(path) && operand.find_first_of("./") != std::string::npos && request.plugins.empty())
    throw InputError(one_line(fmt::format("there is no file or shipped experiment '{}'", path)));
  if (!is_plugin(path)) return file_measuring(operand, "", {&operand, 1});
  const std::string workload = path.size() < operand.size()
                                   ? named_workload_of(path, operand.substr(path.size() + 1), request)
                                   : only_workload_of(path, request);
  return file_measuring(operand, path, {&workload, 1});
}

/// The parameters that vary. One that only follows another is left out.
std::string distinction_of(const Stage& stage, std::span<const Subject> all, const Section& typed) {
  const auto differs = [&](auto test) { return std::ranges::any_of(all, test, &Subject::stage); };
  std::string text = differs([&](const Stage& other) { return other.type != stage.type; })
                         ? " workload=" + stage.type->name
                         : "";
  for (std::size_t i = 0; i < stage.values.size(); ++i) {
    const Parameter& parameter = stage.type->declaration.parameters[i];
    const Setting* const setting = typed.find(parameter.name);
    if (setting == nullptr || setting->same_as) continue;
    if (differs([&](const Stage& other) {
          return other.type == stage.type && other.values[i] != stage.values[i];
        }))
      text += fmt::format(" {}={}", parameter.name, format_value(parameter, shown_value(stage, i)));
  }
  return text;
}

}  // namespace

std::string file_part(const std::string& operand) {
  // Names may hold colons, so the file is the longest path that exists.
  std::size_t end = operand.size();
  while (end != std::string::npos && end > 0 && !exists_as_typed(operand.substr(0, end)))
    end = operand.rfind(':', end - 1);
  return operand.substr(0, end);
}

bool is_whole_plugin(const std::string& operand) {
  return file_part(operand) == operand && is_plugin(operand);
}

std::vector<WorkloadType> workloads_of(const fs::path& plugin, const std::string& title,
                                       const Request& request) {
  Registry registry(request.patience_ns());
  registry.load_plugin(plugin, title);
  std::vector<WorkloadType> types;
  std::ranges::copy_if(registry.types(), std::back_inserter(types),
                       [](const WorkloadType& type) { return !type.plugin.empty(); });
  return types;
}

bridge::NameFilter parse_option_filter(const std::string& filter) {
  try {
    return bridge::parse_filter(filter);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--filter: {}", error.what()));
  }
}

void refuse_filter(const std::string& filter, std::span<const std::string> names) {
  throw InputError(
      one_line(fmt::format("--filter: no name matches '{}'; there are {}", filter, some_of(names))));
}

std::vector<ExperimentFile> experiment_files(std::span<const std::string> operands, const Request& request) {
  std::vector<ExperimentFile> files;
  for (const std::string& operand : operands) {
    if (is_whole_plugin(operand)) {
      files.push_back(file_measuring(operand, operand, names_in(operand, request)));
    } else if (is_plugin(file_part(operand))) {
      files.push_back(file_for(operand, request));
    } else {
      for (Source& source : find_sources({&operand, 1}))
        files.push_back(parse_experiment_file(std::move(source)));
    }
  }
  return files;
}

std::vector<Subject> subjects_in(const fs::path& plugin, std::span<const std::string> names,
                                 std::span<const std::string> assignments, Request& request) {
  std::vector<Subject> all;
  if (assignments.empty()) {
    const auto registry = std::make_shared<Registry>(request.patience_ns());
    registry->load_plugin(plugin);
    for (const std::string& name : names)
      all.push_back({name, "", stage_of(registry->find(name)), 0, registry});
    return all;
  }
  for (std::size_t first = 0; first < names.size(); first += most_subjects) {
    ExperimentFile file =
        file_measuring(plugin, plugin, names.subspan(first, std::min(most_subjects, names.size() - first)));
    set_parameters(file, assignments);
    for (Subject& subject : subjects_of(std::move(file), request)) {
      subject.name = subject.stage.type->name;
      if (const std::string named = " workload=" + subject.name; subject.distinction.starts_with(named))
        subject.distinction.erase(0, named.size());
      all.push_back(std::move(subject));
    }
  }
  return all;
}

Subject::Kind kind_of(std::span<const Subject> subjects) {
  const auto programs =
      std::ranges::count_if(subjects, [](const Subject& one) { return is_command(*one.stage.type); });
  if (programs > 0 && programs < std::ssize(subjects))
    throw InputError("commands and other workloads need a study each");
  return programs > 0 ? Subject::Kind::program : Subject::Kind::function;
}

std::string Subject::title(std::size_t phase) const {
  const std::vector<std::string>& phases = stage.type->declaration.phases;
  return name + distinction + (phases.empty() ? "" : " (" + phases[phase] + ")");
}

std::vector<Subject> read_subjects(const std::string& operand, std::span<const std::string> assignments,
                                   Request& request) {
  ExperimentFile file = file_for(operand, request);
  set_parameters(file, assignments);
  return subjects_of(std::move(file), request);
}

std::vector<std::vector<Subject>> read_subject_lists(const std::string& operand,
                                                     std::span<const std::string> assignments,
                                                     Request& request) {
  std::vector<std::vector<Subject>> lists;
  if (is_whole_plugin(operand)) {
    for (Subject& subject : subjects_in(operand, names_in(operand, request), assignments, request)) {
      if (lists.empty() || lists.back().front().name != subject.name) lists.emplace_back();
      lists.back().push_back(std::move(subject));
    }
    return lists;
  }
  const std::vector<WorkloadType> built_ins = load_types("");
  if (std::ranges::count(built_ins, lower_case(operand), &WorkloadType::name) > 0)
    return {read_subjects(operand, assignments, request)};
  for (ExperimentFile& file : experiment_files({&operand, 1}, request)) {
    set_parameters(file, assignments);
    lists.push_back(subjects_of(std::move(file), request));
  }
  return lists;
}

std::vector<Subject> subjects_of(ExperimentFile file, Request& request) {
  const bool has_more = !file.interfere.empty() || !file.baseline.settings.empty();
  if (has_more) {
    check_file(file, request);  // a mistake there is still a mistake
    fmt::print(stderr, "rib: warning: only [measure] of {} is used\n", one_line(file.source.name));
  }
  file.interfere.clear();
  file.baseline.settings.clear();
  const Experiment experiment = check_file(std::move(file), request);
  if (experiment.sweep.size() > most_subjects) {
    throw InputError(fmt::format("{} has {} points, and a study takes at most {}; thin a list or range",
                                 experiment.file.source.name, experiment.sweep.size(), most_subjects));
  }
  std::vector<Subject> subjects;
  for (std::size_t i = 0; i < experiment.sweep.size(); ++i)
    subjects.push_back(
        {experiment.name, "", experiment.sweep.at(i).measured(), experiment.cpus, experiment.registry});
  for (Subject& subject : subjects)
    subject.distinction = distinction_of(subject.stage, subjects, experiment.file.measure);
  return subjects;
}

}  // namespace rib
