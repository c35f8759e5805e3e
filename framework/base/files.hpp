#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rib {

/// Owns a file descriptor.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  /// Takes the result of a system call; throws "`what`: reason" if that failed.
  FileDescriptor(int result, const std::string& what);
  FileDescriptor(FileDescriptor&& other) noexcept
      : fd_(std::exchange(other.fd_, -1)), what_(std::move(other.what_)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    std::swap(what_, other.what_);
    return *this;
  }
  ~FileDescriptor();

  /// open(2), with O_CLOEXEC.
  static FileDescriptor open(const std::filesystem::path& path, int flags);
  /// For reading a file in /proc, which a kernel need not have.
  static std::optional<FileDescriptor> open_if_any(const std::filesystem::path& path);
  /// An empty file that lives in memory and has no path.
  static FileDescriptor in_memory(const std::string& name);

  [[nodiscard]] int get() const { return fd_; }
  void write_all(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Returns the part of `buffer` that was filled, which is all of it unless the file ends.
  [[nodiscard]] std::string_view read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// Waits until the device has all that was written.
  void sync() const;
  /// Reads from the current position, until the end or `limit` bytes.
  [[nodiscard]] std::string read_up_to(std::size_t limit) const;
  /// Reads a seekable file from its start.
  [[nodiscard]] std::string contents() const;

 private:
  int fd_ = -1;
  std::string what_;
};

/// A path as it was typed: `~/` is the home folder, and a relative path begins at `folder`.
std::filesystem::path typed_path(const std::filesystem::path& folder, std::string_view text);

std::string read_file(const std::filesystem::path& path);
/// The trimmed text of a file in /proc or /sys, which a kernel need not have.
std::optional<std::string> read_setting(const std::filesystem::path& path);
/// Replaces the file in one step, so that a failure leaves the old one.
void write_file(const std::filesystem::path& path, std::string_view text);
/// The same for contents too large to hold: `fill` writes them.
void write_file(const std::filesystem::path& path, const std::function<void(const FileDescriptor&)>& fill);
/// A hash of the contents, in hexadecimal. A file is read again only if it has changed.
std::string digest_of(const std::filesystem::path& path);
/// Whether both are regular files, with the same contents.
bool are_equal_files(const std::filesystem::path& one, const std::filesystem::path& other);
/// Empty for a folder that is missing. One in /proc may vanish at any time.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);
/// By their names alone.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Throws InputError unless `path` could be written as a file, once any missing folders are made.
void require_writable_file(const std::filesystem::path& path);
/// `path` itself, or the closest folder above it that exists.
std::filesystem::path nearest_existing(const std::filesystem::path& path);

}  // namespace rib
