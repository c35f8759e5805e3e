#include "build/revision.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "build/compile.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

/// Git gets an index of its own, and none of the settings by which a hook would point it at another
/// repository.
ProcessResult run_git(const fs::path& folder, const fs::path& index, const std::vector<std::string>& words) {
  std::vector<std::string> command = {"env",
                                      "-u",
                                      "GIT_DIR",
                                      "-u",
                                      "GIT_WORK_TREE",
                                      "GIT_INDEX_FILE=" + index.native(),
                                      "git",
                                      "-C",
                                      folder,
                                      "-c",
                                      "core.splitIndex=false",
                                      "-c",
                                      "core.sparseCheckout=false",
                                      "-c",
                                      "core.hooksPath=/dev/null"};
  command.insert(command.end(), words.begin(), words.end());
  return run_process(command);
}

/// Without its last newline.
std::string git_output(const fs::path& folder, const fs::path& index, const std::vector<std::string>& words,
                       std::string_view complaint) {
  ProcessResult result = run_git(folder, index, words);
  if (result.status != 0)
    throw InputError(fmt::format("--against: {} ({})", complaint, one_line(trim(result.err))));
  if (result.out.ends_with('\n')) result.out.pop_back();
  return result.out;
}

void copy_commit(const fs::path& repository, const std::string& commit, const fs::path& copy,
                 const fs::path& index) {
  const auto git = [&](const std::vector<std::string>& words) {
    return git_output(repository, index, words,
                      fmt::format("cannot read commit {} of {}", commit, repository.native()));
  };
  fs::remove(index);
  git({"read-tree", commit});
  git({"checkout-index", "--all", "--prefix=" + copy.native() + "/"});
  // An entry is "MODE COMMIT STAGE<tab>PATH". A submodule that was never fetched stays empty, as in the work
  // tree.
  for (const std::string& entry : split(git({"ls-files", "--stage", "-z"}), '\0')) {
    if (!entry.starts_with("160000 ")) continue;
    const std::string path = entry.substr(entry.find('\t') + 1);
    if (fs::exists(repository / path / ".git"))
      copy_commit(repository / path, split(entry, ' ')[1], copy / path, index);
  }
}

}  // namespace

Revision::Revision(const std::string& name, const std::string& typed) {
  if (!fs::is_regular_file(typed))
    throw InputError(fmt::format("--against: there is no file '{}'", one_line(typed)));
  if (!program_exists("git")) throw InputError("--against needs git; install the package git");
  const fs::path file = fs::canonical(typed);
  const fs::path index = folder_.path() / "index";
  const fs::path copy = folder_.path() / "tree";
  const fs::path root = fs::canonical(git_output(file.parent_path(), index, {"rev-parse", "--show-toplevel"},
                                                 one_line(typed) + " is not in a git work tree"));
  const std::string commit = git_output(
      root, index, {"rev-parse", "--verify", "--end-of-options", name + "^{commit}"},
      fmt::format("there is no revision '{}'; a shallow clone must fetch it first", one_line(name)));
  copy_commit(root, commit, copy, index);
  const fs::path old = copy / file.lexically_relative(root);
  if (!fs::exists(old))
    throw InputError(
        fmt::format("--against: {} is not in the revision '{}'", one_line(typed), one_line(name)));
  declare_checkout(copy, root);
  file_ = old;
}

}  // namespace rib::build
