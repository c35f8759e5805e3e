#include "run/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>

#include "base/errors.hpp"
#include "program/remove_tree.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "rib-scratch-";
constexpr std::string_view mark_name = "made-by-rib";
constexpr std::string_view files_name = "files";

/// The keepers of programs hold a lock on the folder until they have ended every process.
void await_keepers(const fs::path& files) {
  constexpr int most_ms = 5000;
  const int fd = open(files.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return;
  for (int ms = 0; ms < most_ms && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++ms)
    usleep(1000);
  close(fd);
}

/// The mark goes last, so that a removal which is cut short can be finished later.
void remove_scratch(const fs::path& folder) {
  await_keepers(folder / files_name);
  std::error_code ignored;
  program::remove_tree(folder / files_name, ignored);
  fs::remove(folder / mark_name, ignored);
  fs::remove(folder, ignored);
}

}  // namespace

Scratch::Scratch(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = (fs::absolute(parent) / prefix).native() + "XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make a scratch folder in " + parent.native());
  folder_ = name;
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

}  // namespace rib
