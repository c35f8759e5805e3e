#include "build/launch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/python_files.hpp"
#include "base/text.hpp"
#include "build/checkout.hpp"
#include "build/elf.hpp"
#include "build/parts.hpp"
#include "runtime/task.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

std::string path_of_descriptor(int file) { return fmt::format("/proc/self/fd/{}", file); }

/// A part of the runtime, as a file in memory.
int part_file(const std::string& name) {
  static std::map<std::string, FileDescriptor> unpacked;
  const auto [known, is_new] = unpacked.try_emplace(name);
  if (is_new)
    (known->second = FileDescriptor::in_memory(name)).write_all(embedded_text(runtime_parts(), name));
  return known->second.get();
}

/// The loader's lists cannot hold a space or a colon. So a path with one goes through an open file: its
/// folder if that is enough, which keeps $ORIGIN right.
std::string listable(const fs::path& path, std::vector<int>& files) {
  const auto is_plain = [](const std::string& text) {
    return text.find_first_of(" :$") == std::string::npos;
  };
  if (is_plain(path)) return path;
  static std::map<fs::path, FileDescriptor> opened;
  const fs::path way = is_plain(path.filename()) ? path.parent_path() : path;
  if (!opened.contains(way)) opened[way] = FileDescriptor::open(way, O_PATH);
  files.push_back(opened[way].get());
  return path_of_descriptor(files.back()) + (way == path ? "" : "/" + path.filename().native());
}

/// The loader is asked once for each file.
const std::vector<fs::path>& known_libraries(const fs::path& file) {
  static std::map<fs::path, std::vector<fs::path>> known;
  if (!known.contains(file)) known.emplace(file, libraries_of(file));
  return known.at(file);
}

/// The command may be a script that chooses an interpreter, as pyenv's is. A virtual environment goes by its
/// link, so that stays.
fs::path find_python() {
  const char* const named = std::getenv("PYTHON");
  const std::string command = named != nullptr && *named != '\0' ? named : "python3";
  const std::string program =
      "import sys; sys.implementation.name == 'cpython' and sys.version_info >= (3, 9) and "
      "print('\\0' + sys.executable, end='')";
  const ProcessResult result = run_process({"env", "--", command, "-c", program});
  const std::size_t at = result.out.find('\0');
  if (result.status != 0 || at == std::string::npos) {
    throw InputError(one_line(
        fmt::format("needs CPython 3.9 or later, which '{}' is not; name one in the variable PYTHON. {}",
                    command, trim(result.err))));
  }
  return result.out.substr(at + 1, result.out.find('\n', at) - at - 1);
}

}  // namespace

const fs::path& python_interpreter() {
  static const fs::path found = find_python();
  return found;
}

Launch::Launch(const fs::path& given) {
  if (given.empty()) return;
  if (is_python(given) && !fs::is_regular_file(given))
    throw InputError("cannot be loaded: there is no such file");
  const fs::path plugin = is_python(given) ? python_interpreter() : given;
  const FileKind kind = kind_of(plugin);
  if (kind == FileKind::static_program)
    throw InputError("is linked statically, so RIB's runtime cannot join it; leave out -static");
  if (kind == FileKind::other) {
    throw InputError(
        fmt::format("cannot be loaded: {}; give its .cpp file, or what rib_add_plugin built of it",
                    fs::exists(plugin) ? "it is no program or shared object" : "there is no such file"));
  }
  std::vector<fs::path> libraries;
  try {
    libraries = known_libraries(plugin);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot be loaded: {}", error.what()));
  }
  static const FileDescriptor home =
      FileDescriptor::open(fs::read_symlink("/proc/self/exe").parent_path(), O_PATH);
  files_ = {part_file("runtime.so"), part_file("fft.so"), part_file("counting.so"), home.get()};
  preloaded_ = path_of_descriptor(files_.front());
  // AddressSanitizer insists on being the first library.
  for (const fs::path& file : {plugin, fs::read_symlink("/proc/self/exe")}) {
    for (const fs::path& library : fs::exists(file) ? known_libraries(file) : std::vector<fs::path>()) {
      if (library.filename().native().starts_with("libasan."))
        preloaded_.insert(0, listable(library, files_) + ":");
    }
  }
  if (kind == FileKind::program) {
    command_ = {program_ = plugin};
    if (!is_python(given)) return;
    command_.insert(command_.end(), {"-c", python_program});
    if (const Checkout* const old = checkout_of(given))
      trees_ = old->work_tree.native() + "\n" + old->copy.native();
    return;
  }
  // The libraries of a preloaded object would come after the C library, and so lose their malloc.
  std::vector<std::string> in_order = {listable(plugin, files_)};
  for (const fs::path& library : libraries) in_order.push_back(listable(library, files_));
  files_.push_back(part_file("host"));
  command_ = {program_ = loader_of(plugin), "--preload", join(in_order, ":"),
              path_of_descriptor(files_.back())};
}

void Launch::exec(const std::vector<std::string>& task, std::span<const int> files) const {
  for (const std::span<const int> kept : {files, std::span(files_)}) {
    for (const int file : kept) fcntl(file, F_SETFD, 0);
  }
  std::vector<std::string> command = command_;
  if (preloaded_.empty()) {
    command.insert(command.end(), task.begin(), task.end());
  } else {
    const char* const users = std::getenv("LD_PRELOAD");
    const std::string rest = users != nullptr ? users : "";
    setenv(runtime::task_variable,
           fmt::format("{} {} {} {} {}\n{}", getpid(), files_[1], files_[2], files_[3], join(task, " "), rest)
               .c_str(),
           1);
    setenv("LD_PRELOAD", (preloaded_ + ":" + rest).c_str(), 1);
  }
  if (!trees_.empty()) setenv("RIB_PYTHON_TREES", trees_.c_str(), 1);
  execv(program_.c_str(), argument_vector(command).data());
  throw_errno("cannot start " + program_);
}

}  // namespace rib::build
