#include "study/ab/old_code.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/python_files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "build/elf.hpp"
#include "build/record.hpp"
#include "build/toolchain.hpp"
#include "plan/command.hpp"

namespace rib::ab {
namespace {

namespace fs = std::filesystem;
using build::is_system_file;
using Files = std::set<fs::path>;

bool is_machine_code(const fs::path& file) {
  const std::string start = FileDescriptor::open(file, O_RDONLY).read_up_to(7);
  return start.starts_with("\177ELF") || start == "!<arch>" || start == "!<thin>";
}

bool is_ribs_file(const fs::path& file) {
  const fs::path rib = fs::read_symlink("/proc/self/exe");
  return file == rib || file == rib.parent_path() / "plugins/video.so" ||
         lies_in(file, fs::canonical(build::sdk_folder()));
}

/// The programs and scripts that a line starts, and their libraries.
Files files_of_command(const Stage& stage) {
  const Invocation invocation = invocation_of(*stage.type, stage.values, "/");
  Files files;
  for (const fs::path& file : inputs_of(*stage.type, stage.values)) {
    if (fs::exists(invocation.input) && fs::equivalent(file, invocation.input)) continue;
    files.insert(file);
    if (build::kind_of(file) != build::FileKind::program) continue;
    for (const fs::path& library :
         build::libraries_of(file, invocation.environment, nearest_existing(invocation.folder)))
      files.insert(library);
  }
  return files;
}

Files files_of(std::span<const Subject> subjects) {
  Files files;
  std::set<const BuildRecord*> seen;
  for (const Subject& subject : subjects) {
    const WorkloadType& type = *subject.stage.type;
    if (is_command(type)) files.merge(files_of_command(subject.stage));
    if (type.record && seen.insert(type.record.get()).second) files.merge(build::files_of(*type.record));
  }
  return files;
}

/// The files and folders that their parameters name.
Files named_inputs(std::span<const Subject> subjects) {
  Files inputs;
  for (const Subject& subject : subjects) {
    const Stage& stage = subject.stage;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      if (stage.type->declaration.parameters[i].type != Parameter::Type::input_path) continue;
      if (const auto& path = std::get<std::string>(stage.values[i]); !path.empty())
        inputs.insert(fs::weakly_canonical(path));
    }
  }
  return inputs;
}

std::string quoted_path(const fs::path& file) {
  return fmt::format("'{}'", (lies_in(file, fs::current_path()) ? fs::relative(file) : file).native());
}

/// The part of the lines of the longer file that the other has too.
double likeness(const fs::path& one, const fs::path& other) {
  const auto lines_of = [](const fs::path& file) {
    const std::vector<std::string> lines = split(read_file(file), '\n');
    return std::set(lines.begin(), lines.end());
  };
  const std::set<std::string> ours = lines_of(one);
  const std::set<std::string> theirs = lines_of(other);
  const auto shared =
      std::ranges::count_if(ours, [&](const std::string& line) { return theirs.contains(line); });
  return static_cast<double>(shared) / static_cast<double>(std::max({ours.size(), theirs.size(), 1UL}));
}

/// Unlike a plug-in, it is written and not built.
bool is_benchmark_file(const fs::path& file) {
  return build::is_source(file) || is_python(file) || lower_case(file.native()).ends_with(".toml");
}

}  // namespace

OldCode::OldCode(Against against, const fs::path& place)
    : against_(std::move(against)), revision_(against_.revision, place) {
  const fs::path here = lies_in(fs::current_path(), trees_.work_tree) ? fs::current_path() : trees_.work_tree;
  fs::create_directories(folder_ = trees_.counterpart(here));
  for (const std::string& path : against_.unchanged) {
    if (!fs::exists(path))
      throw InputError(fmt::format("--unchanged: there is no file '{}'", one_line(path)));
    if (lies_in(trees_.work_tree, vouched_.emplace_back(fs::canonical(path))))
      throw InputError(fmt::format("--unchanged: '{}' holds the whole work tree; name less", one_line(path)));
    // Not a link, through which the old build could write into the work tree.
    const fs::path old = trees_.counterpart(path);
    if (old.empty() || fs::exists(fs::symlink_status(old))) continue;
    fs::create_directories(old.parent_path());
    fs::copy(vouched_.back(), old, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    vouched_.push_back(fs::canonical(old));
  }
  if (!against_.build) return;
  // The work tree comes last, so that whatever the line installs is today's in the end.
  watch([&] {
    run_build(folder_, "a copy of " + one_line(against_.revision));
    return Files();
  });
  run_build(here, "the work tree");
}

void OldCode::run_build(const fs::path& folder, const std::string& where) const {
  constexpr std::size_t lines_shown = 40;
  fmt::print(stderr, "Building in {}\n", where);
  std::vector<std::string> command = build::without_git_settings;
  command.insert(command.end(), {"GIT_CEILING_DIRECTORIES=" + trees_.copy.parent_path().native(), "/bin/sh",
                                 "-c", "exec 2>&1\n" + *against_.build});
  const ProcessResult result = run_process(command, {}, folder);
  if (result.status == 0) return;
  const std::vector<std::string> lines = split(trim(result.out + result.err), '\n');
  throw InputError(fmt::format("--build exited with status {} in {}:\n{}", result.status, where,
                               join(std::span(lines).last(std::min(lines.size(), lines_shown)), "\n")));
}

fs::path OldCode::todays(const fs::path& old) const {
  return trees_.work_tree / old.lexically_relative(trees_.copy);
}

fs::path OldCode::old_version(const fs::path& file) const {
  if (!fs::is_regular_file(file))
    throw InputError(fmt::format("--against: there is no file '{}'", one_line(file.native())));
  fs::path old = trees_.counterpart(file);
  if (!is_benchmark_file(file) && !fs::exists(old)) {
    throw InputError(
        one_line(fmt::format("--against: there is no '{}' as of {}; give its source, or a line that makes it "
                             "there with --build 'LINE'",
                             file.native(), against_.revision)));
  }
  if (is_benchmark_file(file) && is_vouched_for(fs::canonical(file))) return {};
  if (fs::exists(old)) return old;
  old.clear();
  double most = 0.5;  // by which git too takes a file for renamed
  for (const fs::path& gone : revision_.tracked()) {
    if (!is_benchmark_file(gone) || !fs::exists(gone) || fs::exists(todays(gone))) continue;
    if (const double share = likeness(gone, file); share >= most)
      std::tie(old, most) = std::pair(gone, share);
  }
  return old;
}

fs::path OldCode::add_todays(const fs::path& file, const fs::path& old) {
  if (!is_benchmark_file(file) || are_equal_files(file, old)) return {};
  added_ = trees_.counterpart(file);
  while (fs::exists(fs::symlink_status(added_)))
    added_.replace_filename("today-" + added_.filename().native());
  write_file(added_, read_file(file));
  return added_;
}

Files OldCode::suspects() const {
  Files paths = {trees_.work_tree};
  for (fs::recursive_directory_iterator entry(trees_.work_tree,
                                              fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry->is_symlink() || !entry->is_directory()) continue;
    const fs::path& folder = entry->path();
    const bool is_cache = folder == build::sdk_folder().parent_path();
    // An interpreter reads its environment as it starts. What a subject imports from there is in its record.
    const bool is_environment = !against_.build && access((folder / "pyvenv.cfg").c_str(), F_OK) == 0;
    if (folder.filename() == ".git" || is_cache || is_environment || is_vouched_for(folder)) {
      entry.disable_recursion_pending();
    } else {
      paths.insert(folder);
    }
  }
  for (const char* const variable : {"LIBRARY_PATH", "CPATH"}) {
    for (const std::string& folder : build::folders_in(variable)) {
      if (folder.starts_with('/') && fs::exists(folder) && !is_system_file(fs::canonical(folder)))
        paths.insert(fs::canonical(folder));
    }
  }
  for (const fs::path& file : revision_.tracked()) {
    if (build::is_input(file, "") && !build::is_source(file)) paths.insert(file);
  }
  return paths;
}

// A record holds what RIB's own compiler and loader name. The watch sees the build line's reads too.
void OldCode::watch(const std::function<Files()>& work) {
  build::ReadWatch reads;
  for (const fs::path& path : suspects()) reads.add(path);
  std::optional<Files> inputs;
  while (!inputs) {
    try {
      inputs = work();
    } catch (const InputError& error) {
      if (!revision_.download_read_files().empty()) continue;
      throw InputError(fmt::format(
          "{}\nThe old side has only what git tracks{}. {}",
          replace_all(error.what(), trees_.copy.native() + "/", against_.revision + ":"),
          revision_.is_sparse() ? " in this sparse checkout, which git sparse-checkout add widens" : "",
          remedy()));
    }
  }
  Files read = reads.take();
  std::erase_if(read, [&](const fs::path& file) { return inputs->contains(file); });
  require_old(read);
}

void OldCode::check(const std::function<std::vector<Subject>()>& read, bool needs_old_code) {
  std::vector<Subject> subjects;
  Files files;
  watch([&] {
    files = files_of(subjects = read());
    return named_inputs(subjects);
  });
  check_again(subjects);
  for (const Subject& subject : subjects) {
    if (is_command(*subject.stage.type)) require_relative_paths(subject.stage);
  }
  const auto is_of_revision = [&](const fs::path& file) {
    return file != added_ && lies_in(fs::weakly_canonical(file), trees_.copy);
  };
  if (needs_old_code && std::ranges::none_of(files, is_of_revision) &&
      std::ranges::none_of(subjects, [](const Subject& one) {
        return one.stage.type->record && build::may_load_more(*one.stage.type->record);
      })) {
    throw InputError(one_line(fmt::format("--against: the old side uses no code of {}, so it is today's. {}",
                                          against_.revision, remedy())));
  }
}

// No record shows what a program finds by such a path, as an interpreter does its modules.
void OldCode::require_relative_paths(const Stage& command) const {
  const Invocation invocation = invocation_of(*command.type, command.values, "/");
  std::vector<std::string> words = invocation.line;
  for (const build::Words& more : {invocation.prepare, invocation.environment})
    words.insert(words.end(), more.begin(), more.end());
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string_view name(*setting, std::strcspn(*setting, "="));
    if (name.ends_with("PATH") && name != "PATH") words.emplace_back(*setting);
  }
  const std::string& top = trees_.work_tree.native();
  for (const std::string& word : words) {
    for (std::size_t at = word.find(top); at != std::string::npos; at = word.find(top, at + 1)) {
      const fs::path path = word.substr(at, word.find_first_of(" :;,'\"", at + top.size()) - at);
      if (trees_.counterpart(path).empty() || is_vouched_for(fs::weakly_canonical(path))) continue;
      throw InputError(
          one_line(fmt::format("--against: '{}' leads the old side into the work tree. {}", word, remedy())));
    }
  }
}

bool OldCode::differs(const fs::path& file, const fs::path& old) const {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return revision_.tracked().contains(old);
  // What such a link leads to is judged under its own name.
  if (fs::is_symlink(file) && fs::read_symlink(file) == fs::read_symlink(old, missing)) return false;
  return revision_.is_pointer(old) || fs::file_size(file) != fs::file_size(old, missing) ||
         !are_equal_files(file, old);
}

bool OldCode::watch_runs() {
  Files files = revision_.tracked_today();
  // The copy has the deleted files too, and whatever the build line made.
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(trees_.copy, fs::directory_options::skip_permission_denied))
    files.insert(todays(entry.path()));
  for (const fs::path& file : files) {
    std::error_code unreachable;
    const fs::path today = fs::weakly_canonical(file, unreachable);
    const fs::path old = trees_.copy / file.lexically_relative(trees_.work_tree);
    if (!unreachable && !is_vouched_for(today) && differs(file, old) && !is_ribs_file(today))
      changed_[today] = fs::weakly_canonical(old, unreachable);
  }
  // Only now, since comparing the files reads them.
  for (const auto& [today, old] : changed_) {
    run_reads_.add_once(today);
    run_reads_.add_once(old);
  }
  return !changed_.empty();
}

bool OldCode::has_met_a_change(std::span<const Subject> new_side) {
  read_.merge(run_reads_.take());
  return std::ranges::any_of(read_, [&](const fs::path& file) { return lies_in(file, trees_.copy); }) ||
         std::ranges::any_of(files_of(new_side), [&](const fs::path& file) {
           return is_python(file) && changed_.contains(file);
         });
}

// The watch cannot tell who read a file. Where the copy's version was read too, each side found its own.
void OldCode::check_runs(std::span<const Subject> old_side, std::span<const Subject> new_side) {
  read_.merge(run_reads_.take());
  check_again(old_side);
  if (read_.empty()) return;
  Files meant = named_inputs(new_side);
  for (const fs::path& file : files_of(new_side)) meant.insert(fs::weakly_canonical(file));
  std::vector<std::string> shared;
  for (const fs::path& file : read_) {
    const auto change = changed_.find(file);
    if (change != changed_.end() && !read_.contains(change->second) &&
        std::ranges::none_of(meant, [&](const fs::path& path) { return lies_in(file, path); }))
      shared.push_back(quoted_path(file));
  }
  if (shared.empty()) return;
  throw InputError(one_line(fmt::format(
      "--against: the runs read today's {}, which is not as in {}, and both sides' functions run in this "
      "folder. Compare a program with --commands and --build, which runs it in each tree; or vouch for a "
      "file or folder with --unchanged PATH",
      some_of(shared), against_.revision)));
}

void OldCode::check_again(std::span<const Subject> subjects) {
  require_old(files_of(subjects));
  if (const std::vector<std::string> paths = revision_.download_read_files(); !paths.empty()) {
    throw InputError(one_line(fmt::format(
        "--against: the old side read only Git LFS's pointer for {}, which is now downloaded; run this again",
        some_of(paths))));
  }
}

bool OldCode::is_vouched_for(const fs::path& file) const {
  return std::ranges::any_of(vouched_, [&](const fs::path& path) { return lies_in(file, path); });
}

bool OldCode::is_old(const fs::path& file) const {
  if (is_vouched_for(file) || is_ribs_file(file)) return true;
  if (lies_in(file, trees_.copy)) {
    const fs::path today = todays(file);
    if (!fs::exists(today) || is_vouched_for(fs::canonical(today))) return true;
    // A committed library that has stayed the same may just not have been rebuilt.
    return !fs::equivalent(file, today) &&
           !(revision_.tracked().contains(file) && is_machine_code(file) && are_equal_files(file, today));
  }
  // An equal library may still lead to others that are not.
  if (lies_in(file, trees_.work_tree))
    return !is_machine_code(file) && are_equal_files(file, trees_.counterpart(file));
  return is_system_file(file);
}

// To vouch for an environment is to vouch for other people's packages, and not for the code under test.
void OldCode::require_no_installed_copy(const fs::path& file) const {
  constexpr std::string_view packages = "-packages";
  const std::size_t at = file.native().rfind(packages);
  if (at == std::string::npos || !is_python(file)) return;
  const fs::path folder = file.native().substr(0, at + packages.size());
  const std::string module = file.native().substr(at + packages.size());
  const auto vouches = [&](const fs::path& path) { return lies_in(file, path) && !lies_in(folder, path); };
  const auto is_source = [&](const fs::path& one) {
    return one.native().ends_with(module) &&
           one.native().find(packages, trees_.copy.native().size()) == std::string::npos;
  };
  const auto source = std::ranges::find_if(revision_.tracked(), is_source);
  if (source == revision_.tracked().end() || std::ranges::any_of(vouched_, vouches)) return;
  throw InputError(one_line(
      fmt::format("--against: both sides would import {}, which is an installed copy of {}. Install the "
                  "project with pip install -e, or "
                  "put it on PYTHONPATH. If it is another package, vouch for its own folder with --unchanged",
                  quoted_path(file), quoted_path(todays(*source)))));
}

void OldCode::require_old(const Files& files) const {
  std::set<std::string> others;
  bool has_python = false;
  for (const fs::path& file : files) {
    require_no_installed_copy(file);
    has_python |= is_python(file);
    if (!fs::is_regular_file(file) || is_old(fs::canonical(file))) continue;
    const fs::path whole = fs::canonical(file);
    others.insert(quoted_path(lies_in(whole, trees_.copy) ? todays(whole) : whole));
  }
  if (others.empty()) return;
  throw InputError(one_line(fmt::format(
      "--against: the old side uses {}, which may hold today's code and not that of {}. {}",
      some_of(std::vector(others.begin(), others.end())), against_.revision,
      has_python && !against_.build ? "Vouch for other people's packages with --unchanged, as in --unchanged "
                                      ".venv; or give --build 'LINE' for an extension of your own"
                                    : remedy())));
}

std::string OldCode::remedy() const {
  return fmt::format("{}, and use relative paths; or vouch for a file or folder with --unchanged PATH",
                     against_.build ? "Have --build make the code inside the tree"
                                    : "Give the line that builds the code with --build 'LINE'");
}

std::string OldCode::commits() const {
  const bool has_changes =
      revision_.has_changes() || (!added_.empty() && revision_.commit() == revision_.head());
  return one_line(fmt::format("The old side is commit {} ({}), and the new side is {} (HEAD){}.{}",
                              revision_.commit(), against_.revision, revision_.head(),
                              has_changes ? " with uncommitted changes" : "",
                              against_.build ? " Both were built by: " + hide_secrets(*against_.build) : ""));
}

std::vector<std::string> OldCode::limits(bool is_same_code) const {
  std::vector<std::string> sentences;
  if (!against_.unchanged.empty()) {
    sentences.push_back(
        one_line(fmt::format("A change in {} is not measured, since --unchanged vouches for it.",
                             join(against_.unchanged, ", "))));
  }
  std::vector<std::string> changed;
  for (const fs::path& file : is_same_code ? revision_.tracked() : Files()) {
    if ((build::is_source(file) || is_python(file)) && !are_equal_files(file, todays(file)))
      changed.push_back(file.lexically_relative(trees_.copy));
  }
  if (!changed.empty())
    sentences.push_back(
        one_line(fmt::format("What changed in {} did not reach this code.", some_of(changed))));
  return sentences;
}

}  // namespace rib::ab
