#include "build/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/compile.hpp"
#include "build/elf.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

/// It has a line "HASH PATH" for each file, as that was when it was first seen. It outlives an edit.
fs::path late_files_of(const BuildRecord& record) {
  return kept_path(Hash().add(record.command.empty() ? record.path : join(record.command, "\n")).value()) +=
         ".loaded";
}

std::map<std::string, std::string> read_late_files(const BuildRecord& record) {
  std::map<std::string, std::string> files;
  for (const std::string& line : split(read_setting(late_files_of(record)).value_or(""), '\n'))
    files.emplace(line.substr(line.find(' ') + 1), line.substr(0, line.find(' ')));
  return files;
}

std::string file_name(const std::string& path) { return fs::path(path).filename(); }

}  // namespace

BuildRecord record_of(const fs::path& plugin, const Loaded& loaded, const std::string& arguments) {
  BuildRecord record{.path = plugin, .file_hash = digest_of(plugin), .allocator = loaded.allocator};
  if (const Built* const built = how_built(plugin)) {
    record.command = built->recipe.command;
    Words version(record.command.begin(), std::ranges::find_if(record.command, [](const std::string& word) {
                    return word[0] == '-';
                  }));
    version.emplace_back("--version");
    const std::string said = run_process(version).out;
    record.compiler = said.substr(0, said.find('\n'));
    for (const fs::path& input : built->inputs) record.built_from[input] = digest_of(input);
  }
  // Where a file lies does not change what it does, and equal code is equal whatever it was built from.
  Hash id;
  id.add(hash_code(plugin)).add(arguments);
  for (const std::string& file : loaded.files) {
    if (!fs::equivalent(file, plugin)) id.add(record.loaded[file] = digest_of(file));
  }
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
  std::vector<std::string> apart;
  if (one.path != other.path && (one.command.empty() || other.command.empty())) {
    // A `main` of its own is told where it lies.
    if (read_file(one.path).find("spare_main.c") == std::string::npos) return false;
    apart.push_back(one.path);
  }
  for (const auto& [path, hash] : one.loaded) {
    if (!other.loaded.contains(path)) apart.push_back(path);
  }
  return std::ranges::none_of(apart, [](const std::string& path) {
    const std::string bytes = read_file(path);
    return std::ranges::any_of(
        Words{"dlopen", "dladdr", "dl_iterate_phdr", "/proc/self", "program_invocation_name"},
        [&](const std::string& sign) { return bytes.find(sign) != std::string::npos; });
  });
}

fs::path guest_in(const BuildRecord& host, const BuildRecord& guest) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(
        one_line(fmt::format("{} and {} take turns in one process, but {}", host.name, guest.name, cause)));
  };
  for (const auto& [path, hash] : guest.loaded) {
    for (const auto& [other, other_hash] : host.loaded) {
      if (file_name(path) == file_name(other) && hash != other_hash)
        refuse(fmt::format("they need different copies of {}: {} and {}", file_name(path), other, path));
    }
  }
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
