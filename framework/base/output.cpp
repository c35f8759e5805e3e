#include "base/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

/// Files under all their names. One that does not exist yet has only its path.
class FileSet {
 public:
  void add(const fs::path& path) {
    paths_.insert(whole(path));
    if (struct stat status{}; stat(path.c_str(), &status) == 0)
      by_inode_[{status.st_dev, status.st_ino}] = whole(path);
  }

  [[nodiscard]] bool holds(const fs::path& path) const {
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) return false;
    const auto known = by_inode_.find({status.st_dev, status.st_ino});
    std::error_code gone;
    return paths_.contains(whole(path)) ||
           (known != by_inode_.end() && fs::equivalent(known->second, path, gone));
  }

 private:
  static fs::path whole(const fs::path& path) {
    std::error_code unreachable;
    const fs::path found = fs::weakly_canonical(fs::absolute(path), unreachable);
    return unreachable ? path : found;
  }

  std::set<fs::path> paths_;
  std::map<std::pair<dev_t, ino_t>, fs::path> by_inode_;
};

FileSet declared_inputs;
FileSet declared_outputs;

[[noreturn]] void refuse_output(const fs::path& path) {
  throw InputError("the output " + path.native() +
                   " would overwrite an input or the store; name another file");
}

}  // namespace

void declare_input(const fs::path& path) {
  if (declared_outputs.holds(path)) refuse_output(path);
  declared_inputs.add(path);
}

void declare_output(const fs::path& path) {
  require_writable_file(path);
  const auto file = fs::is_regular_file(path) ? FileDescriptor::open_if_any(path) : std::nullopt;
  if (file && file->read_up_to(13) == "SQLite format")
    throw InputError(path.native() + " is a store, and the output would replace it; name another file");
  if (declared_inputs.holds(path)) refuse_output(path);
  declared_outputs.add(path);
}

void write_output(const fs::path& path, std::string_view text) {
  declare_output(path);
  write_file(path, text);
}

}  // namespace rib
