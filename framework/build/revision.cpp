#include "build/revision.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

struct Git {
  fs::path folder;
  std::vector<std::string> environment = {};

  [[nodiscard]] ProcessResult run(const std::vector<std::string>& words, std::string_view input = {}) const {
    std::vector<std::string> command = without_git_settings;
    command.insert(command.end(), environment.begin(), environment.end());
    command.insert(command.end(), {"GIT_TERMINAL_PROMPT=0", "git", "--no-optional-locks", "-C", folder, "-c",
                                   "core.hooksPath=/dev/null"});
    command.insert(command.end(), words.begin(), words.end());
    return run_process(command, input);
  }

  /// Without its last newline.
  [[nodiscard]] std::string output(const std::vector<std::string>& words,
                                   std::string_view complaint = "git failed") const {
    ProcessResult result = run(words);
    if (result.status != 0)
      throw InputError(one_line(fmt::format("--against: {} ({})", complaint, trim(result.err))));
    if (result.out.ends_with('\n')) result.out.pop_back();
    return result.out;
  }

  [[nodiscard]] bool has_changes() const {
    const ProcessResult status = run({"status", "--porcelain", "--untracked-files=no", "--no-renames"});
    return status.status != 0 || !status.out.empty();
  }

  [[nodiscard]] std::string remote() const {
    const std::vector<std::string> all = split(output({"remote"}), '\n');
    return all.size() == 1 ? all.front() : "origin";
  }
};

/// A clone has only the commit that a submodule is at now, if it is shallow.
void fetch_if_missing(const Git& git, const std::string& commit) {
  if (git.run({"cat-file", "-e", commit + "^{tree}"}).status == 0) return;
  std::vector<std::string> fetch = {"fetch", "--no-tags", "--no-recurse-submodules", git.remote(), commit};
  if (git.output({"rev-parse", "--is-shallow-repository"}) == "true") fetch.emplace_back("--depth=1");
  std::ignore =
      git.output(fetch, fmt::format("the submodule {0} lacks its old commit; get it with: git -C {0} "
                                    "fetch {1} {2}",
                                    shell_word(git.folder.native()), git.remote(), commit));
}

}  // namespace

std::string commit_of(const fs::path& file) {
  if (const Checkout* const checkout = checkout_of(file)) return checkout->commit;
  static std::map<fs::path, std::string> by_folder;
  const auto [known, is_new] = by_folder.try_emplace(file.parent_path());
  if (is_new) {
    const Git git{file.parent_path()};
    if (const ProcessResult head = git.run({"rev-parse", "--short", "HEAD"}); head.status == 0)
      known->second = std::string(trim(head.out)) + (git.has_changes() ? " with uncommitted changes" : "");
  }
  return known->second;
}

Revision::Revision(const std::string& name, const fs::path& folder) {
  if (!program_exists("git")) throw InputError("--against needs git; install the package git");
  const Git git{fs::canonical(
      Git{folder}.output({"rev-parse", "--show-toplevel"}, folder.native() + " is not in a git work tree"))};
  const std::string commit = git.output(
      {"rev-parse", "--verify", "--end-of-options", name + "^{commit}"},
      fmt::format(
          "there is no revision '{}'; a shallow clone must fetch it first, as with git fetch --deepen=1",
          name));
  head_ = git.output({"rev-parse", "--short", "HEAD"});
  has_changes_ = git.has_changes();
  checkout_ = {folder_ / "tree", git.folder, git.output({"rev-parse", "--short", commit})};
  copy_commit(git.folder, commit, checkout_.copy);
  for (const auto& [file, origin] : pointers_) pointer_watch_.add(file);
  declare_checkout(checkout_);
}

// Unlike checkout-index, read-tree heeds the sparse patterns, and asks for all missing blobs in one fetch.
void Revision::copy_commit(const fs::path& repository, const std::string& commit, const fs::path& copy) {
  const fs::path index = folder_ / "index";
  const Git git{repository, {"GIT_INDEX_FILE=" + index.native(), "GIT_WORK_TREE=" + copy.native()}};
  fs::remove(index);
  fs::create_directories(copy);
  std::vector<std::string> words;
  for (const char* const setting : {"core.splitIndex=false", "core.fsmonitor=false", "index.sparse=false",
                                    "filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false"})
    words.insert(words.end(), {"-c", setting});
  words.insert(words.end(), {"read-tree", "-m", "-u", "--no-recurse-submodules", commit});
  std::ignore = git.output(words, fmt::format("cannot read commit {} of {}; a partial clone must be able to "
                                              "reach its remote, or else clone without --filter",
                                              commit, repository.native()));
  // An entry is "TAG MODE OBJECT STAGE<tab>PATH". A submodule that was never fetched stays empty, as in the
  // work tree.
  for (const std::string& entry : split(git.output({"ls-files", "-t", "--stage", "-z"}), '\0')) {
    const std::string path = entry.substr(entry.find('\t') + 1);
    is_sparse_ |= entry.starts_with('S');
    if (entry.starts_with("H 100")) take_file(copy / path, {repository, commit, path});
    if (entry.starts_with("H 160000 ") && fs::exists(repository / path / ".git")) {
      fetch_if_missing({repository / path}, split(entry, ' ')[2]);
      copy_commit(repository / path, split(entry, ' ')[2], copy / path);
    }
  }
}

void Revision::take_file(const fs::path& file, const Pointer& origin) {
  constexpr std::string_view start = "version https://git-lfs.github.com/spec/v1\noid sha256:";
  constexpr std::size_t digits = 64;
  tracked_.insert(file);
  const std::string text = fs::file_size(file) < 1024 ? read_file(file) : "";
  if (!text.starts_with(start) || text.size() < start.size() + digits) return;
  const fs::path today = origin.repository / origin.path;
  if (fs::is_regular_file(today) && fs::file_size(today) == text.size() && read_file(today) == text) return;
  const std::string id = text.substr(start.size(), digits);
  if (!lfs_folders_.contains(origin.repository)) {
    lfs_folders_[origin.repository] =
        origin.repository / Git{origin.repository}.output({"rev-parse", "--git-common-dir"}) / "lfs/objects";
  }
  std::ifstream stored(lfs_folders_[origin.repository] / id.substr(0, 2) / id.substr(2, 2) / id);
  if (!stored || !(std::ofstream(file) << stored.rdbuf() << std::flush)) pointers_[file] = origin;
}

std::set<fs::path> Revision::tracked_today() const {
  const Git git{checkout_.work_tree};
  std::set<fs::path> files;
  for (const std::string& path : split(git.output({"ls-files", "--recurse-submodules", "-z"}), '\0')) {
    if (!path.empty()) files.insert(git.folder / path);
  }
  return files;
}

std::vector<std::string> Revision::download_read_files() {
  std::vector<std::string> paths;
  for (const fs::path& file : pointer_watch_.take()) {
    const auto pointer = pointers_.extract(file);
    if (!pointer) continue;
    const auto& [repository, commit, path] = pointer.mapped();
    const Git git{repository, {"GIT_LFS_SKIP_SMUDGE=0"}};
    const std::string text = read_file(file);
    const ProcessResult result = git.run({"lfs", "smudge", "--", path}, text);
    if (result.status != 0 || result.out == text || !(std::ofstream(file) << result.out << std::flush)) {
      throw InputError(one_line(fmt::format(
          "--against: the old side needs '{}' from Git LFS; get it with: git -C {} lfs fetch {} {} "
          "--include={}",
          path, shell_word(repository.native()), git.remote(), commit, shell_word(path))));
    }
    paths.push_back(path);
  }
  return paths;
}

}  // namespace rib::build
