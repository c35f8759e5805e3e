// The files by which the results of a command are kept apart. They must not change while it is measured, so
// none of them may be one that the command writes.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/command.hpp"
#include "plan/command_line.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

bool is_among(std::string_view name, std::string_view names) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

/// Each runs a command that stands among its arguments.
constexpr std::string_view launchers =
    "! { if then elif else while until do exec command time env nice ionice nohup setsid stdbuf taskset chrt "
    "numactl timeout xargs setarch";
constexpr std::string_view shells = "sh dash bash zsh ksh";
/// Each runs the first file among its arguments.
constexpr std::string_view interpreters = ". source python pypy perl ruby node java lua luajit php Rscript";
/// Each finds its sources by itself.
constexpr std::string_view build_tools = "make gmake ninja cmake meson cargo go";
constexpr std::string_view source_endings = ".c .h .cc .cpp .cxx .hh .hpp .s .S .rs .go .java .f90 .mk";
constexpr std::string_view build_files =
    "Makefile makefile GNUmakefile CMakeLists.txt Cargo.toml meson.build";

bool is_readable_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), R_OK) == 0;
}

bool is_executable_file(const fs::path& path) {
  return is_readable_file(path) && access(path.c_str(), X_OK) == 0;
}

bool is_source_file(const fs::path& path) {
  return is_among(path.extension().native(), source_endings) ||
         is_among(path.filename().native(), build_files);
}

/// What the commands of a line would start and make, as far as their words tell.
// NOLINTBEGIN(misc-no-recursion): each script is read once, and a line is longer than any that it holds
class LineSurvey {
 public:
  explicit LineSurvey(const Invocation& invocation) : folder_(invocation.folder) {
    for (const std::string& assignment : invocation.environment) assign(assignment);
    variables_["PWD"] = folder_;
  }

  void take_command(std::span<const std::string> words) {
    for (; !words.empty() && is_assignment(words.front()); words = words.subspan(1)) assign(words.front());
    if (words.empty()) return;
    std::string name = fs::path(words.front()).filename();
    if (name != ".") name.erase(name.find_last_not_of("0123456789.") + 1);  // as in python3.12
    const std::span arguments = words.subspan(1);
    if (const fs::path program = program_of(words.front()); !program.empty()) start(program, false);
    if (is_among(name, launchers)) {
      const auto command = std::ranges::find_if(arguments, [&](const std::string& word) {
        return is_assignment(word) || word.find('/') != std::string::npos || !program_of(word).empty();
      });
      return take_command({command, arguments.end()});
    }
    if (is_among(name, shells) && arguments.size() > 1 && arguments.front().starts_with('-') &&
        arguments.front().ends_with('c')) {
      // A value that a shell could misread is among the arguments, and the line has a variable in its place.
      for (std::size_t i = 2; i < arguments.size(); ++i) variables_[std::to_string(i - 2)] = arguments[i];
      for (const std::vector<std::string>& command : simple_commands(arguments[1])) take_command(command);
      return;
    }
    take_arguments(name, arguments);
  }

  [[nodiscard]] bool rebuilds(const fs::path& program) const {
    const auto holds_it = [&](const fs::path& folder) {
      return program.native().starts_with((folder / "").lexically_normal().native());
    };
    return forces_build_ && std::ranges::any_of(build_folders, holds_it);
  }

  std::set<fs::path> started;        ///< programs and scripts, which need not exist yet
  std::set<fs::path> made;           ///< by a compiler, a copy or a redirection
  std::set<fs::path> sources;        ///< of those
  std::set<fs::path> build_folders;  ///< in which a build tool runs

 private:
  /// A script starts its interpreter, and a shell's script also the commands in it.
  void start(const fs::path& file, bool is_for_shell) {
    if (!started.insert(file).second || !is_readable_file(file)) return;
    const std::string text = FileDescriptor::open(file, O_RDONLY).read_up_to(64 * KiB);
    const fs::path folder = folder_;
    const std::map<std::string, std::string> variables = variables_;
    if (text.starts_with("#!")) {
      const std::vector<std::string> words = simple_commands(text.substr(2, text.find('\n') - 2)).front();
      take_command(words);
      is_for_shell |= std::ranges::any_of(
          words, [](const fs::path& word) { return is_among(word.filename().native(), shells); });
    }
    if (is_for_shell) {
      for (const std::vector<std::string>& command : simple_commands(text)) take_command(command);
    }
    folder_ = folder;
    variables_ = variables;
  }

  void take_arguments(const std::string& name, std::span<const std::string> arguments) {
    const bool builds = is_among(name, build_tools);
    const bool copies = is_among(name, "cp mv ln install");
    bool wants_script = is_among(name, shells) || is_among(name, interpreters);
    if (builds) build_folders.insert(folder_);
    std::string_view previous;
    for (const std::string& word : arguments) {
      const fs::path path = path_of(word);
      if (previous == ">" || previous == "-o" || (copies && &word == &arguments.back()) || builds) {
        made.insert(path);
      } else if (is_readable_file(path) && (wants_script || (previous == "-f" && name.ends_with("awk")))) {
        start(path, name == "." || name == "source" || is_among(name, shells));
        wants_script = false;
      } else if (is_source_file(path) || (copies && name != "mv")) {
        sources.insert(path);
      }
      forces_build_ |=
          builds && (is_assignment(word) || is_among(word, "clean -B --always-make --clean-first"));
      wants_script &= !is_among(word, "-c -e -m");  // the script is no file
      previous = word;
    }
    if (name == "cd" && !arguments.empty()) variables_["PWD"] = folder_ = path_of(arguments.front());
  }

  void assign(const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    variables_[assignment.substr(0, equals)] = expanded(assignment.substr(equals + 1));
  }

  [[nodiscard]] std::string variable(const std::string& name) const {
    if (const auto known = variables_.find(name); known != variables_.end()) return known->second;
    const char* const inherited = std::getenv(name.c_str());
    return inherited != nullptr ? inherited : "";
  }

  /// With the value of each $NAME and ${NAME}.
  [[nodiscard]] std::string expanded(std::string word) const {
    for (std::size_t at = word.find('$'); at != std::string::npos; at = word.find('$', at)) {
      const std::size_t braces = word[at + 1] == '{' ? 1 : 0;
      const std::size_t start = at + 1 + braces;
      std::size_t end = start;
      while (end < word.size() && is_assignment(word.substr(end, 1) + "=") && word[end] != '=') ++end;
      const std::string value = variable(word.substr(start, end - start));
      word.replace(at, end + braces - at, value);
      at += value.size();
    }
    return word;
  }

  [[nodiscard]] fs::path path_of(const std::string& word) const {
    std::error_code missing;
    const fs::path as_it_is = folder_ / word;
    return (fs::exists(as_it_is, missing) ? as_it_is : typed_path(folder_, expanded(word)))
        .lexically_normal();
  }

  /// Empty for a name that is not in PATH.
  [[nodiscard]] fs::path program_of(const std::string& word) const {
    const std::string name = expanded(word);
    if (name.find('/') != std::string::npos) return path_of(word);
    for (const std::string& folder : split(variable("PATH"), ':')) {
      if (const fs::path file = folder_ / folder / name; is_executable_file(file))
        return file.lexically_normal();
    }
    return {};
  }

  fs::path folder_;
  bool forces_build_ = false;
  std::map<std::string, std::string> variables_;
};
// NOLINTEND(misc-no-recursion)

/// Hidden folders are left out, and so are those that a build tool has marked as its own.
void add_sources_below(const fs::path& folder, std::set<fs::path>& files) {
  constexpr int most_entries = 20'000;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (int seen = 0; entry != fs::recursive_directory_iterator() && seen < most_entries;
       entry.increment(error), ++seen) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.') || is_readable_file(path / "CMakeCache.txt") ||
        is_readable_file(path / "CACHEDIR.TAG")) {
      entry.disable_recursion_pending();
    } else if (is_source_file(path)) {
      files.insert(path);
    }
  }
}

}  // namespace

std::vector<std::filesystem::path> inputs_of(const WorkloadType& type, std::span<const Value> values) {
  const Invocation invocation = invocation_of(type, values, "/dev/null");  // below which there is no file
  LineSurvey line(invocation);
  LineSurvey prepare(invocation);
  line.take_command(invocation.line);
  prepare.take_command(invocation.prepare);
  const auto is_made = [&](const fs::path& path) {
    return line.made.contains(path) || prepare.made.contains(path);
  };
  // A build tool that is not told the program's name may well leave it alone, so the program counts, and the
  // measurement stops if it changes. But a tool that is given values or told to clean will build it anew.
  const auto is_built = [&](const fs::path& path) {
    return is_made(path) || !is_readable_file(path) || line.rebuilds(path) || prepare.rebuilds(path);
  };

  std::set<fs::path> files = line.started;
  if (invocation.prepare.empty()) files.insert(invocation.input);
  if (std::erase_if(files, [&](const fs::path& path) { return path != invocation.input && is_built(path); }) >
      0) {
    for (const LineSurvey* const survey : {&prepare, &line}) {
      files.insert(survey->sources.begin(), survey->sources.end());
      for (const fs::path& folder : survey->build_folders) add_sources_below(folder, files);
    }
    files.insert(prepare.started.begin(), prepare.started.end());
  }
  std::vector<fs::path> inputs;
  for (const fs::path& path : files) {
    if (is_readable_file(path) && !is_made(path)) inputs.push_back(fs::canonical(path));
  }
  return inputs;
}

}  // namespace rib
