#pragma once

// The old side of `--against`, and the proof that it holds none of today's code.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "build/revision.hpp"
#include "study/subject.hpp"

namespace rib::ab {

struct Against {
  std::string revision;
  std::optional<std::string> build;    ///< a shell's line
  std::vector<std::string> unchanged;  ///< files and folders that the user vouches for
};

/// Every refusal is an InputError.
class OldCode {
 public:
  /// Copies the revision of the repository that `place` lies in, and runs the build line in both trees.
  OldCode(Against against, const std::filesystem::path& place);

  [[nodiscard]] const std::string& name() const { return against_.revision; }
  /// The copy's counterpart of the current folder, or its top if that lies outside the work tree.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// What the revision has for a file of the work tree, perhaps under another name. Empty for a new benchmark
  /// file, and for one that is vouched for.
  [[nodiscard]] std::filesystem::path old_version(const std::filesystem::path& file) const;
  /// Puts today's benchmark file into the copy, and returns where. Empty if `old` will do for it.
  std::filesystem::path add_todays(const std::filesystem::path& file, const std::filesystem::path& old);

  /// Calls `read`, which builds and loads subjects in the copy, and refuses them if they use any other code.
  /// With `needs_old_code`, it also refuses them if they use none of the revision's.
  void check(const std::function<std::vector<Subject>()>& read, bool needs_old_code = true);
  /// Functions of both sides run in the current folder, so this begins to watch the files in which the trees
  /// differ. Returns whether there are any.
  bool watch_runs();
  /// Whether the runs so far have read the copy's version of such a file, or imported today's.
  bool has_met_a_change(std::span<const Subject> new_side);
  /// Refuses the runs if the old side has loaded other code, or may have read today's version of such a file.
  void check_runs(std::span<const Subject> old_side, std::span<const Subject> new_side);

  /// A sentence that names both commits.
  [[nodiscard]] std::string commits() const;
  /// Sentences on what is taken on trust. `is_same_code` says that the sides have come out identical.
  [[nodiscard]] std::vector<std::string> limits(bool is_same_code) const;

 private:
  void run_build(const std::filesystem::path& folder, const std::string& where) const;
  /// The files and folders in which a build could find today's code.
  [[nodiscard]] std::set<std::filesystem::path> suspects() const;
  /// Does `work`, and refuses what it read of today's files. `work` returns those that are inputs of both
  /// sides.
  void watch(const std::function<std::set<std::filesystem::path>()>& work);
  void check_again(std::span<const Subject> subjects);
  void require_no_installed_copy(const std::filesystem::path& file) const;
  void require_old(const std::set<std::filesystem::path>& files) const;
  void require_relative_paths(const Stage& command) const;
  /// Whether a file of the work tree is not what the copy has in its place, or was deleted.
  [[nodiscard]] bool differs(const std::filesystem::path& file, const std::filesystem::path& old) const;
  [[nodiscard]] bool is_old(const std::filesystem::path& file) const;
  [[nodiscard]] bool is_vouched_for(const std::filesystem::path& file) const;
  [[nodiscard]] std::filesystem::path todays(const std::filesystem::path& old) const;
  [[nodiscard]] std::string remedy() const;

  Against against_;
  build::Revision revision_;
  const build::Checkout& trees_ = revision_.checkout();
  std::filesystem::path folder_;
  std::vector<std::filesystem::path> vouched_;
  std::filesystem::path added_;  ///< today's benchmark file, in the copy
  /// For each file of the work tree that differs, the copy's. Neither need exist.
  std::map<std::filesystem::path, std::filesystem::path> changed_;
  build::ReadWatch run_reads_;
  std::set<std::filesystem::path> read_;  ///< what that has seen
};

}  // namespace rib::ab
