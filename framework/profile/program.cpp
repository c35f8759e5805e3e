#include "profile/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "build/elf.hpp"

namespace rib::profile {
namespace {

namespace fs = std::filesystem;

bool is_executable_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

/// What makes the loader distrust the environment; empty if nothing does.
std::string_view privilege_of(const fs::path& program) {
  struct stat status {};
  struct statvfs mount {};
  if (stat(program.c_str(), &status) != 0 || statvfs(program.c_str(), &mount) != 0 ||
      (mount.f_flag & ST_NOSUID) != 0)
    return {};
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "is setuid";
  if ((status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0 && status.st_gid != getgid())
    return "is setgid";
  if (getuid() != 0 && getxattr(program.c_str(), "security.capability", nullptr, 0) > 0)
    return "has file capabilities";
  return {};
}

/// The file that the kernel loads in the end.
fs::path behind_scripts(fs::path program) {
  constexpr int most_nested_scripts = 5;
  for (int i = 0;
       i < most_nested_scripts && is_executable_file(program) && access(program.c_str(), R_OK) == 0; ++i) {
    const std::string start = FileDescriptor::open(program, O_RDONLY).read_up_to(256);
    if (!start.starts_with("#!")) break;
    const std::string_view line = trim(std::string_view(start).substr(2));
    program = line.substr(0, line.find_first_of(" \t\n"));
  }
  return program;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& word) {
  if (word.find('/') != std::string::npos)
    return is_executable_file(word) ? std::optional(word) : std::nullopt;
  const char* const path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
    const fs::path candidate = fs::path(folder.empty() ? "." : folder) / word;
    if (is_executable_file(candidate)) return candidate;
  }
  return {};
}

std::string why_invisible(const fs::path& program) {
  const fs::path binary = behind_scripts(program);
  const auto because = [&](std::string_view cause, std::string_view remedy) {
    return one_line(fmt::format("nothing can be seen in {}: {} {}. {}", program.native(),
                                binary == program ? "it" : "its interpreter " + binary.native(), cause,
                                remedy));
  };
  if (const std::string_view privilege = privilege_of(binary); !privilege.empty()) {
    return because(fmt::format("{}, so the loader ignores LD_PRELOAD", privilege),
                   "Profile a plain copy of it, or run rib as the user that it becomes");
  }
  if (!is_executable_file(binary) || access(binary.c_str(), R_OK) != 0) return {};
  const build::FileKind kind = build::kind_of(binary);
  if (build::is_foreign(binary))
    return because("is built for another architecture or word size", "Build it as rib is built");
  if (kind == build::FileKind::static_program) {
    return because("is statically linked, so no library can be preloaded into it",
                   "Link it dynamically; if it only starts another program, profile that one");
  }
  if (kind == build::FileKind::program && build::loader_of(binary).find("ld-musl") != std::string::npos)
    return because("uses the musl C library", "Build it against glibc");
  return {};
}

std::filesystem::path program_to_enter(const std::string& word) {
  const auto program = find_program(word);
  if (!program) {
    const bool is_here = word.find('/') == std::string::npos && find_program("./" + word);
    throw InputError(one_line(fmt::format("cannot run '{}': there is no such executable file{}", word,
                                          is_here ? " in PATH; write ./" + word : "")));
  }
  if (const std::string reason = why_invisible(*program); !reason.empty()) throw InputError(reason);
  return *program;
}

}  // namespace rib::profile
