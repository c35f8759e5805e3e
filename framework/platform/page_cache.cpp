#include "platform/page_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/mapping.hpp"

namespace rib {
namespace {

/// The unit in which the kernel counts a file's blocks, and those that were read.
constexpr std::uint64_t counted_block_bytes = 512;

std::uint64_t pages_for(std::uint64_t bytes) { return (bytes + page_bytes() - 1) / page_bytes(); }

std::uint64_t resident_pages(const FileDescriptor& file, std::uint64_t first, std::uint64_t count) {
  if (count == 0) return 0;
  std::vector<unsigned char> pages(count);
  const std::size_t bytes = count * page_bytes();
  // Not a Mapping, which would fault the pages in.
  void* const start =
      mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.get(), static_cast<off_t>(first * page_bytes()));
  if (start == MAP_FAILED) throw_errno("cannot map a file to see whether it is cached");
  const int result = mincore(start, bytes, pages.data());
  munmap(start, bytes);
  if (result != 0) throw_errno("cannot see whether a file is cached");
  return static_cast<std::uint64_t>(
      std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; }));
}

void drop_pages(const FileDescriptor& file) {
  errno = posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  if (errno != 0) throw_errno("cannot drop a file from the page cache");
}

/// Reads the file's first `bytes`, and returns how much the device had to give for that.
std::uint64_t read_through(const FileDescriptor& file, std::uint64_t bytes) {
  // It is kept, so that no later sample is charged with its page faults.
  thread_local std::vector<char> buffer(256 << 10);
  const std::uint64_t before = fetched_bytes();
  for (std::uint64_t at = 0; at < bytes; at += buffer.size())
    static_cast<void>(file.read_at(at, std::span(buffer).first(std::min(buffer.size(), bytes - at))));
  return fetched_bytes() - before;
}

/// Returns how much of the file has stayed.
std::uint64_t drop_and_count(const FileDescriptor& file, const struct stat& status) {
  const auto bytes = static_cast<std::uint64_t>(status.st_size);
  drop_pages(file);
  if (const auto cached = cached_bytes(file, bytes)) return *cached;
  // Of another user's file, that has stayed which a reading does not have to fetch.
  const std::uint64_t stored =
      std::min(bytes, static_cast<std::uint64_t>(status.st_blocks) * counted_block_bytes);
  const std::uint64_t fetched = read_through(file, bytes);
  drop_pages(file);
  return stored - std::min(stored, fetched);
}

}  // namespace

std::string file_system_of(const std::filesystem::path& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_MNT_ID, &status) != 0) throw_errno(path);
  // A line begins with the mount's number, and has the type after a lone dash.
  const std::string mount = std::to_string(status.stx_mnt_id);
  for (const std::string& line : split(read_file("/proc/self/mountinfo"), '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (fields.end() - dash > 1 && fields.front() == mount) return dash[1];
  }
  return "an unknown file system";
}

std::optional<std::string> why_never_cold(const std::filesystem::path& path) {
  // ZFS has a cache of its own, which mincore does not see: its files would only seem cold.
  const std::string type = file_system_of(path);
  if (type != "tmpfs" && type != "ramfs" && type != "devtmpfs" && type != "zfs") return std::nullopt;
  return fmt::format("'{}' is on {}, which keeps files in memory, so no read would be cold",
                     one_line(path.native()), type);
}

std::vector<std::filesystem::path> files_at(const std::filesystem::path& path, std::size_t most) {
  namespace fs = std::filesystem;
  const std::string name = one_line(path.native());
  std::vector<fs::path> files;
  try {
    if (fs::is_regular_file(path)) return {path};
    if (!fs::is_directory(path)) throw InputError(fmt::format("'{}' is no file or folder", name));
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (std::error_code broken_link; entry.is_regular_file(broken_link)) files.push_back(entry.path());
      if (files.size() > most) throw InputError(fmt::format("'{}' holds more than {} files", name, most));
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot list all of '{}': {}", name, error.code().message()));
  }
  std::ranges::sort(files);
  return files;
}

void evict(const FileDescriptor& file) {
  file.sync();  // dirty pages would stay
  drop_pages(file);
}

std::optional<std::uint64_t> cached_bytes(const FileDescriptor& file, std::uint64_t bytes) {
  // To all others it shows every page as cached, even one far beyond the end.
  const auto end = static_cast<std::uint64_t>(lseek(file.get(), 0, SEEK_END));
  if (resident_pages(file, pages_for(end + (std::uint64_t{1} << 30)), 1) > 0) return std::nullopt;
  return resident_pages(file, 0, pages_for(bytes)) * page_bytes();
}

std::optional<std::string> set_cached_share(const std::filesystem::path& path, double share) {
  const auto file = FileDescriptor::open(path, O_RDONLY);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw_errno(path);
  const auto bytes = static_cast<std::uint64_t>(status.st_size);
  const std::uint64_t wanted =
      static_cast<std::uint64_t>(std::llround(share * static_cast<double>(pages_for(bytes)))) * page_bytes();
  const auto shown = [](std::uint64_t amount) { return format_bytes(static_cast<double>(amount)); };

  if (wanted < bytes) {
    std::uint64_t stayed = drop_and_count(file, status);
    // Pages that are dirty, or are still being read ahead, go at a later attempt.
    for (int attempt = 0; attempt < 3 && stayed > 0; ++attempt) {
      fdatasync(file.get());
      stayed = drop_and_count(file, status);
    }
    if (stayed > 0) {
      return fmt::format(
          "{} of '{}' stayed in memory on {}, as it does while a process has the file mapped or "
          "reads it",
          shown(stayed), one_line(path.native()), file_system_of(path));
    }
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_RANDOM);  // or read-ahead would go past the share
  }
  if (wanted == 0) return std::nullopt;
  // The kernel may take back a few pages at any time.
  std::optional<std::uint64_t> cached;
  for (int attempt = 0; attempt < 4; ++attempt) {
    read_through(file, std::min(wanted, bytes));
    cached = cached_bytes(file, bytes);
    if (!cached) cached = wanted - std::min(wanted, read_through(file, std::min(wanted, bytes)));
    if (*cached == wanted) return std::nullopt;
  }
  return fmt::format(
      "{} of '{}' should be in the page cache, but {} is; memory may be short, or another "
      "process may use the file",
      shown(wanted), one_line(path.native()), shown(*cached));
}

std::uint64_t fetched_bytes() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return static_cast<std::uint64_t>(usage.ru_inblock) * counted_block_bytes;
}

}  // namespace rib
