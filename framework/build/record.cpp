#include "build/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/python_files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "build/checkout.hpp"
#include "build/compile.hpp"
#include "build/elf.hpp"
#include "build/launch.hpp"
#include "build/revision.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

/// It has a line "HASH PATH" for each file, as that was when it was first seen. It outlives an edit.
fs::path late_files_of(const BuildRecord& record) {
  return kept_path(Hash().add(record.command.empty() ? record.path : join(record.command, "\n")).value(),
                   "loaded");
}

std::map<std::string, std::string> read_late_files(const BuildRecord& record) {
  std::map<std::string, std::string> files;
  for (const std::string& line : split(read_setting(late_files_of(record)).value_or(""), '\n'))
    files.emplace(line.substr(line.find(' ') + 1), line.substr(0, line.find(' ')));
  return files;
}

/// Stands for the late files as they were first seen, which nothing else records. Without it, a cache that
/// was emptied would give another version of them the same id.
std::string first_sight_of(const BuildRecord& record) {
  const fs::path path = late_files_of(record).replace_filename("first");
  if (read_setting(path).value_or("").empty())
    write_file(path, std::to_string(std::random_device("/dev/urandom")()));
  return read_file(path);
}

bool mentions(const fs::path& file, const Words& names) {
  const std::string bytes = read_file(file);
  return std::ranges::any_of(names,
                             [&](const std::string& name) { return bytes.find(name) != std::string::npos; });
}

std::string version_of(Words program) {
  program.emplace_back("--version");
  const std::string said = run_process(program).out;
  return said.substr(0, said.find('\n'));
}

std::string file_name(const std::string& path) { return fs::path(path).filename(); }

}  // namespace

bool is_system_file(const fs::path& file) {
  const std::string& path = file.native();
  const auto holds = [&](const std::string& part) { return path.find(part) != std::string::npos; };
  // An interpreter and its standard library, but not the packages that were installed for it.
  if ((holds("/lib/python3.") && !holds("-packages/")) || holds("/libpython3") || holds("/bin/python3") ||
      path.starts_with("/etc/python3"))
    return true;
  if (lies_in(file, "/usr") && !lies_in(file, "/usr/local") && !lies_in(file, "/usr/src")) return true;
  return std::ranges::any_of(split("/lib /lib64 /bin /sbin /dev", ' '),
                             [&](const std::string& folder) { return lies_in(file, folder); }) ||
         std::ranges::any_of(
             split("/lib/gcc/ /lib64/gcc/ /lib/clang/ /include/c++/ /libstdc++. /libc++. "
                   "/libc++abi. /libgcc_s. /libgomp. /libomp. /libatomic. /libasan. /libubsan.",
                   ' '),
             holds);
}

bool may_load_more(const BuildRecord& record) {
  const auto can_load = [](const fs::path& file) {
    return mentions(file, {"dlopen", "dlmopen", "g_module_open"});
  };
  return is_python(record.path) || can_load(record.path) ||
         std::ranges::any_of(record.loaded, [&](const auto& file) {
           return (checkout_of(file.first) != nullptr || !is_system_file(file.first)) && can_load(file.first);
         });
}

BuildRecord record_of(const fs::path& plugin, const Loaded& loaded, const std::string& arguments) {
  BuildRecord record{.path = plugin, .file_hash = digest_of(plugin), .allocator = loaded.allocator};
  if (const Built* const built = how_built(plugin)) {
    record.command = hide_secrets(built->recipe.command);
    Words version(record.command.begin(), std::ranges::find_if(record.command, [](const std::string& word) {
                    return word[0] == '-';
                  }));
    record.compiler = version_of(std::move(version));
    for (const fs::path& input : built->inputs) record.built_from[input] = digest_of(input);
    record.commit = commit_of(fs::absolute(built->recipe.units.begin()->second.source));
  } else {
    record.compiler = is_python(plugin) ? version_of({python_interpreter()}) : compilers_of(plugin);
    record.commit = commit_of(plugin);
  }
  // Where a file lies does not change what it does, and equal code is equal whatever it was built from.
  Hash id;
  id.add(is_python(plugin) ? Hash().add(record.file_hash).value() : hash_code(plugin)).add(arguments);
  for (const std::string& file : loaded.files) {
    if (!fs::equivalent(file, plugin)) id.add(record.loaded[file] = digest_of(file));
  }
  if (may_load_more(record)) id.add(first_sight_of(record));
  for (const auto& [file, first_seen] : read_late_files(record)) {
    if (!fs::is_regular_file(file)) continue;
    record.loaded[file] = digest_of(file);
    if (record.loaded[file] != first_seen) id.add(record.loaded[file]);
  }
  record.id = id.value();
  return record;
}

void note_loaded(const BuildRecord& record, const Loaded& loaded) {
  std::map<std::string, std::string> late = read_late_files(record);
  const std::size_t known = late.size();
  for (const std::string& file : loaded.files) {
    std::error_code removed;
    if (!record.loaded.contains(file) && !late.contains(file) && fs::is_regular_file(file, removed) &&
        !fs::equivalent(file, record.path, removed) && !file.starts_with(sdk_folder().native()))
      late[file] = digest_of(file);
  }
  if (late.size() == known) return;
  std::string text;
  for (const auto& [file, hash] : late) text += fmt::format("{} {}\n", hash, file);
  write_file(late_files_of(record), text);
}

std::set<fs::path> files_of(const BuildRecord& record) {
  std::set<fs::path> files = {record.path};
  for (const auto& some : {record.built_from, record.loaded, read_late_files(record)}) {
    for (const auto& [file, hash] : some) files.insert(file);
  }
  // The linker is given only a temporary object for a source in assembly.
  for (const std::string& word : record.command) {
    if (word.ends_with(".s") || word.ends_with(".S")) files.insert(word);
  }
  return files;
}

bool is_same_code(const BuildRecord& one, const BuildRecord& other) {
  if (one.id != other.id) return false;
  if (is_python(one.path)) return one.path == other.path;  // it imports and opens what lies beside it
  std::vector<std::string> apart;
  if (one.path != other.path && (one.command.empty() || other.command.empty())) {
    // A `main` of its own is told where it lies.
    if (!mentions(one.path, {"spare_main.c"})) return false;
    apart.push_back(one.path);
  }
  for (const auto& [path, hash] : one.loaded) {
    if (!other.loaded.contains(path)) apart.push_back(path);
  }
  return std::ranges::none_of(apart, [](const std::string& path) {
    return mentions(path, {"dlopen", "dladdr", "dl_iterate_phdr", "/proc/self", "program_invocation_name"});
  });
}

fs::path guest_in(const BuildRecord& host, const BuildRecord& guest) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        one_line(fmt::format("{} and {} take turns in one process, but {}", host.name, guest.name, cause)));
  };
  if (is_python(guest.path) && !is_python(host.path))
    refuse(
        "a Python function cannot join the process of C or C++ code; put it first, to make it the subject");
  // A module goes by its path from the file that imports it, and a library by its last name.
  const auto name_in = [](const BuildRecord& record, const fs::path& file) {
    return is_python(file) ? file.lexically_relative(fs::path(record.path).parent_path()) : file.filename();
  };
  std::multimap<fs::path, std::pair<std::string, std::string>> present;
  for (const auto& file : host.loaded) present.emplace(name_in(host, file.first), file);
  for (const auto& [path, hash] : guest.loaded) {
    for (auto [other, end] = present.equal_range(name_in(guest, path));
         other != end && !host.loaded.contains(path); ++other) {
      if (hash != other->second.second)
        refuse(fmt::format("they need different copies of {}: {} and {}", other->first.native(),
                           other->second.first, path));
    }
  }
  if (is_python(guest.path)) return guest.path;
  if (!guest.allocator.empty() && file_name(guest.allocator) != file_name(host.allocator)) {
    refuse(
        fmt::format("only the first one's allocator can serve, and the second has its own in {}; link both "
                    "with one, as a shared library",
                    guest.allocator == guest.path ? guest.name : guest.allocator));
  }
  if (how_built(guest.path) != nullptr) return build_shared_object(guest.path);
  if (kind_of(guest.path) != FileKind::shared_object)
    refuse("the second is an executable; give its source, or build it with rib_add_plugin(NAME SHARED ...)");
  return guest.path;
}

}  // namespace rib::build
