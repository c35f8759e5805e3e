#include "program/written_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <deque>

#include "base/text.hpp"
#include "program/process_tree.hpp"

namespace rib::program {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files = 1000;

std::int64_t calendar_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// The words of the line and their parts, since a name may also stand inside an option or a script.
std::vector<std::string> names_in(const std::vector<std::string>& line) {
  std::vector<std::string> names = line;
  for (std::string word : line) {
    std::ranges::replace_if(
        word,
        [](char letter) {
          return std::string_view("\n\t=<>|&;'\"(),").find(letter) != std::string_view::npos;
        },
        ' ');
    std::ranges::move(split(word, ' '), std::back_inserter(names));
  }
  // A lone slash is a division far more often than the root.
  std::erase_if(names,
                [](const std::string& name) { return name.find_first_not_of('/') == std::string::npos; });
  return names;
}

}  // namespace

WrittenFiles::WrittenFiles(const Invocation& invocation, fs::path scratch, bool is_trial)
    : scratch_(std::move(scratch)), is_trial_(is_trial), began_ns_(calendar_ns()) {
  const fs::path folder = invocation.folder;
  std::deque<fs::path> unlisted;
  room_ = most_files;
  for (const std::string& name : names_in(invocation.line)) {
    if (watch(folder / name)) unlisted.push_back(folder / name);
  }
  if (!is_trial) return;
  for (room_ = most_files; !unlisted.empty() && room_ > 0; unlisted.pop_front()) {
    for (const fs::path& entry : entries_of(unlisted.front())) {
      if (watch(entry)) unlisted.push_back(entry);
    }
  }
  room_ = most_files;
  watch(folder);
  for (const fs::path& entry : entries_of(folder)) watch(entry);
  room_ = most_files;
}

// A program can set the time of the last writing, as tar does, but not this one.
std::int64_t WrittenFiles::changed_ns(const fs::path& path) const {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
  const bool counts = S_ISREG(status.st_mode) || (is_trial_ && S_ISDIR(status.st_mode));
  return counts ? status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec : 0;
}

bool WrittenFiles::watch(const fs::path& path) {
  if (room_ == 0) return false;
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  const std::string as_folder = real / "";
  if (error || as_folder.starts_with(scratch_.native() + "/") || as_folder.starts_with("/proc/") ||
      !first_seen_ns_.try_emplace(real, changed_ns(real)).second)
    return false;
  --room_;
  return true;
}

void WrittenFiles::look_at(std::span<const pid_t> processes) {
  for (const pid_t process : processes) {
    for (const fs::path& link : entries_of(fmt::format("/proc/{}/fd", process))) {
      std::error_code gone;
      // The link's own permissions are the mode in which the file was opened.
      if ((fs::symlink_status(link, gone).permissions() & fs::perms::owner_write) == fs::perms::none)
        continue;
      const fs::path path = fs::read_symlink(link, gone);
      if (path.is_absolute() && !first_seen_ns_.contains(path)) watch(path);
    }
  }
}

std::vector<std::string> WrittenFiles::changed() const {
  const std::int64_t ended_ns = calendar_ns();
  std::vector<std::string> paths;
  for (const auto& [path, seen_ns] : first_seen_ns_) {
    const std::int64_t now_ns = changed_ns(path);
    if (now_ns == seen_ns && (now_ns <= began_ns_ || now_ns > ended_ns)) continue;
    paths.push_back(path.native());
    // What the run has added to a folder, the next may change without touching the folder.
    for (const fs::path& entry : entries_of(path)) {
      if (!first_seen_ns_.contains(entry) && changed_ns(entry) > seen_ns) paths.push_back(entry.native());
    }
  }
  return paths;
}

}  // namespace rib::program
