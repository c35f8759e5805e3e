#include "base/scratch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <random>

#include "base/errors.hpp"
#include "base/process.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "rib-scratch-";
constexpr std::string_view mark_name = "made-by-rib";
constexpr std::string_view files_name = "files";

/// The mark goes last, so that a removal which is cut short can be finished later.
void remove_scratch(const fs::path& folder) {
  std::error_code ignored;
  remove_tree(folder / files_name, ignored);
  fs::remove(folder / mark_name, ignored);
  fs::remove(folder, ignored);
}

fs::path new_name_in(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  if (error) throw std::system_error(error, "cannot make the folder " + parent.native());
  std::random_device random("/dev/urandom");
  return fs::canonical(parent) / fmt::format("{}{:08x}", prefix, random());
}

}  // namespace

// A shell, since a fork of this process would make it fault at its next write to every page.
Scratch::Janitor::Janitor(const fs::path& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  const FileDescriptor its_end(ends[0], "a pipe");
  lifeline = {ends[1], "a pipe"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, its_end.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::vector<std::string> command = {
      "janitor", "-c",
      R"(trap '' HUP INT TERM; read -r _; rm -rf "$0" || { find "$0" -type d -exec chmod u+rwx {} ';'; rm -rf "$0"; })",
      folder};
  const std::vector<std::string> environment = {"PATH=/usr/bin:/bin"};
  if (posix_spawn(&id, "/bin/sh", &actions, &attributes, argument_vector(command).data(),
                  argument_vector(environment).data()) != 0)
    id = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

Scratch::Janitor::~Janitor() {
  if (id == 0) return;
  kill(id, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id, nullptr, 0));
}

Scratch::Scratch(const fs::path& parent) : folder_(new_name_in(parent)), janitor_(folder_) {
  if (mkdir(folder_.c_str(), S_IRWXU) != 0) throw_errno("cannot make a scratch folder in " + parent.native());
  // Locked before it has its name, so that no other run sees it free.
  mark_ = FileDescriptor::open(folder_ / "new", O_RDWR | O_CREAT);
  flock(mark_.get(), LOCK_EX);
  fs::rename(folder_ / "new", folder_ / mark_name);
  fs::create_directory(path());
}

Scratch::~Scratch() { remove_scratch(folder_); }

fs::path Scratch::path() const { return folder_ / files_name; }

void Scratch::clear_abandoned(const fs::path& parent) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, missing)) {
    if (!entry.path().filename().native().starts_with(prefix) || entry.is_symlink()) continue;
    const int fd = open((entry.path() / mark_name).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0) continue;
    const FileDescriptor mark(fd, "a scratch mark");
    if (flock(mark.get(), LOCK_EX | LOCK_NB) == 0) remove_scratch(entry.path());
  }
}

void remove_tree(const fs::path& folder, std::error_code& error) {
  const auto open_up = [](const fs::path& path) {
    std::error_code ignored;  // the removal reports what stays in its way
    if (fs::is_directory(fs::symlink_status(path, ignored)))
      fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  };
  fs::remove_all(folder, error);
  if (!error) return;
  open_up(folder);
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    open_up(entry->path());
  fs::remove_all(folder, error);
}

}  // namespace rib
