#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <map>
#include <mutex>
#include <tuple>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace rib {

namespace fs = std::filesystem;

namespace {
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
}

FileDescriptor::FileDescriptor(int result, const std::string& what) : fd_(result) {
  if (result < 0) throw_errno(what);
  what_ = what;
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

FileDescriptor FileDescriptor::open(const fs::path& path, int flags) {
  return {::open(path.c_str(), flags | O_CLOEXEC, 0666), path.native()};
}

std::optional<FileDescriptor> FileDescriptor::open_if_any(const fs::path& path) {
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  return fd < 0 ? std::nullopt : std::optional(FileDescriptor(fd, path.native()));
}

FileDescriptor FileDescriptor::in_memory(const std::string& name) {
  return {memfd_create(name.c_str(), MFD_CLOEXEC), name};
}

void FileDescriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd_, bytes.data(), bytes.size()));
    if (written < 0) throw_errno(what_);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void FileDescriptor::write_at(std::uint64_t offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(
        pwrite(fd_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done)));
    if (written < 0) throw_errno(what_);
    done += static_cast<std::size_t>(written);
  }
}

std::string_view FileDescriptor::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        pread(fd_, buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done)));
    if (got < 0) throw_errno(what_);
    if (got == 0) break;
    done += static_cast<std::size_t>(got);
  }
  return {buffer.data(), done};
}

void FileDescriptor::sync() const {
  if (fsync(fd_) != 0) throw_errno(what_);
}

std::string FileDescriptor::read_up_to(std::size_t limit) const {
  std::string text;
  std::array<char, 16384> block{};
  while (text.size() < limit) {
    const std::size_t wanted = std::min(block.size(), limit - text.size());
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd_, block.data(), wanted));
    if (got < 0) throw_errno(what_);
    if (got == 0) break;
    text.append(block.data(), static_cast<std::size_t>(got));
  }
  return text;
}

std::string FileDescriptor::contents() const {
  if (lseek(fd_, 0, SEEK_SET) < 0) throw_errno(what_);
  return read_up_to(unlimited);
}

fs::path typed_path(const fs::path& folder, std::string_view text) {
  const char* const home = std::getenv("HOME");
  return text.starts_with("~/") && home != nullptr ? fs::path(home) / text.substr(2) : folder / text;
}

std::string read_file(const fs::path& path) {
  return FileDescriptor::open(path, O_RDONLY).read_up_to(unlimited);
}

std::optional<std::string> read_setting(const fs::path& path) {
  try {
    return std::string(trim(read_file(path)));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void write_file(const fs::path& path, std::string_view text) {
  write_file(path, [text](const FileDescriptor& file) { file.write_all(text); });
}

void write_file(const fs::path& path, const std::function<void(const FileDescriptor&)>& fill) {
  if (fs::exists(path) && !fs::is_regular_file(fs::symlink_status(path))) {
    fill(FileDescriptor::open(path, O_WRONLY | O_TRUNC));  // a link, pipe or device stays one
    return;
  }
  fs::create_directories(fs::absolute(path).parent_path());
  const fs::path draft = fmt::format("{}.{}.part", path.native(), getpid());
  try {
    // Where it can, the draft has no name until it is whole, so that a kill leaves none.
    const int unnamed =
        open(fs::absolute(path).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    const FileDescriptor file = unnamed >= 0 ? FileDescriptor(unnamed, draft)
                                             : FileDescriptor::open(draft, O_WRONLY | O_CREAT | O_TRUNC);
    fill(file);
    if (unnamed >= 0) {
      unlink(draft.c_str());
      if (linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed).c_str(), AT_FDCWD, draft.c_str(),
                 AT_SYMLINK_FOLLOW) != 0)
        throw_errno(draft);
    }
    fs::rename(draft, path);
  } catch (const std::system_error& error) {
    unlink(draft.c_str());
    throw std::system_error(error.code(), "cannot write " + path.native());
  }
}

std::string digest_of(const fs::path& path) {
  using Stamp = std::tuple<dev_t, ino_t, off_t, std::time_t, long>;
  static std::map<Stamp, std::string> known;
  static std::mutex mutex;
  const auto file = FileDescriptor::open(path, O_RDONLY);
  struct stat status {};
  fstat(file.get(), &status);
  const Stamp stamp{status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                    status.st_ctim.tv_nsec};
  const std::scoped_lock lock(mutex);
  if (known.contains(stamp)) return known.at(stamp);
  // A file system's clock is coarse, so a file that has just been written may change again under one stamp.
  const bool is_settled = std::time(nullptr) > status.st_ctim.tv_sec + 1;
  Hash hash;
  for (std::string block; !(block = file.read_up_to(1 << 20)).empty();) hash.add_bytes(block);
  std::string digest = fmt::format("{:016x}", hash.value());
  if (is_settled) known.emplace(stamp, digest);
  return digest;
}

bool are_equal_files(const fs::path& one, const fs::path& other) {
  return fs::is_regular_file(one) && fs::is_regular_file(other) && digest_of(one) == digest_of(other);
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone))
    entries.push_back(entry->path());
  return entries;
}

fs::path nearest_existing(const fs::path& path) {
  fs::path existing = fs::absolute(path);
  while (access(existing.c_str(), F_OK) != 0 && existing.has_relative_path())
    existing = existing.parent_path();
  return existing;
}

void require_writable_file(const fs::path& path) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot write '{}': {}", path.native(), cause));
  };
  if (!path.has_filename()) refuse("give the name of a file");
  const fs::path existing = nearest_existing(path);
  const bool is_new = existing != fs::absolute(path);
  if (!is_new && fs::is_directory(existing)) refuse("it is a folder");
  if (is_new && !fs::is_directory(existing)) refuse(existing.native() + " is not a folder");
  if (access(existing.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  if (!is_new) return;
  // Permissions say yes to root even in /proc, so try it.
  std::string trial = existing / ".rib-XXXXXX";
  const int fd = mkstemp(trial.data());
  if (fd < 0) refuse(fmt::format("no file can be made in {} ({})", existing.native(), std::strerror(errno)));
  close(fd);
  unlink(trial.c_str());
}

}  // namespace rib
