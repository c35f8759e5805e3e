#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "build/cache.hpp"
#include "build/checkout.hpp"
#include "build/read_watch.hpp"

namespace rib::build {

/// A copy of a git repository as of one revision, with its submodules, and as sparse as the work tree. The
/// work tree and the index are left alone. Every failure is an InputError.
class Revision {
 public:
  /// The repository is the one that `folder` lies in.
  Revision(const std::string& name, const std::filesystem::path& folder);

  [[nodiscard]] const Checkout& checkout() const { return checkout_; }
  /// The files that git put into the copy.
  [[nodiscard]] const std::set<std::filesystem::path>& tracked() const { return tracked_; }
  /// The files of the work tree that git tracks now.
  [[nodiscard]] std::set<std::filesystem::path> tracked_today() const;
  /// Whether the copy has only Git LFS's pointer for a file. Reading it would have the file downloaded.
  [[nodiscard]] bool is_pointer(const std::filesystem::path& file) const { return pointers_.contains(file); }
  [[nodiscard]] bool is_sparse() const { return is_sparse_; }
  /// Abbreviated, like the next.
  [[nodiscard]] const std::string& commit() const { return checkout_.commit; }
  [[nodiscard]] const std::string& head() const { return head_; }
  /// Whether a tracked file of the work tree differed from HEAD's.
  [[nodiscard]] bool has_changes() const { return has_changes_; }

  /// An LFS file that the clone lacks is only a pointer in the copy. This downloads those that have been read
  /// since the last call, and returns their paths in their repositories.
  std::vector<std::string> download_read_files();

 private:
  struct Pointer {
    std::filesystem::path repository;
    std::string commit;
    std::string path;
  };

  void copy_commit(const std::filesystem::path& repository, const std::string& commit,
                   const std::filesystem::path& copy);
  void take_file(const std::filesystem::path& file, const Pointer& origin);

  std::filesystem::path folder_ = new_work_path();
  Checkout checkout_;
  std::string head_;
  bool has_changes_ = false;
  bool is_sparse_ = false;
  std::set<std::filesystem::path> tracked_;
  std::map<std::filesystem::path, Pointer> pointers_;
  std::map<std::filesystem::path, std::filesystem::path> lfs_folders_;  ///< by repository
  ReadWatch pointer_watch_;
};

/// The commit of the work tree or the copy that a file lies in, and whether it has changes. It is empty
/// outside git.
std::string commit_of(const std::filesystem::path& file);

/// The start of a command that is rid of the settings by which a hook would point git at another repository.
inline const std::vector<std::string> without_git_settings = {"env",           "-u", "GIT_DIR",       "-u",
                                                              "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"};

}  // namespace rib::build
