#include "workloads/files/file_system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "platform/page_cache.hpp"

namespace rib::files {
namespace {

/// Empty unless both the kernel and its headers are from Linux 6.1 on, and the file system tells.
std::optional<std::uint64_t> reported_alignment_bytes([[maybe_unused]] const std::filesystem::path& path) {
#ifdef STATX_DIOALIGN
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_DIOALIGN, &status) != 0) throw_errno(path);
  if ((status.stx_mask & STATX_DIOALIGN) != 0)
    return status.stx_dio_offset_align == 0 ? 0
                                            : std::max(status.stx_dio_offset_align, status.stx_dio_mem_align);
#endif
  return std::nullopt;
}

}  // namespace

std::uint64_t direct_alignment_bytes(const std::filesystem::path& place) {
  const bool is_folder = std::filesystem::is_directory(place);
  const std::filesystem::path path = is_folder ? place / "direct-trial" : place;
  const auto file = FileDescriptor::open(path, is_folder ? O_RDWR | O_CREAT | O_EXCL : O_RDONLY);
  const bool accepted = fcntl(file.get(), F_SETFL, O_DIRECT) == 0;
  const std::uint64_t alignment_bytes = reported_alignment_bytes(path).value_or(sector_bytes);
  if (is_folder) std::filesystem::remove(path);
  // Some file systems accept the flag and use the page cache all the same; they report an alignment of 0.
  if (!accepted || alignment_bytes == 0) {
    throw std::runtime_error(fmt::format(
        "'{}' is on {}, which has no direct I/O here; set direct = false or choose another file system",
        place.native(), file_system_of(place)));
  }
  return alignment_bytes;
}

std::optional<std::uint64_t> extents_of(const FileDescriptor& file) {
  fiemap request;  // with no room for extents, it only counts them
  std::memset(&request, 0, sizeof request);
  request.fm_length = FIEMAP_MAX_OFFSET;
  if (ioctl(file.get(), FS_IOC_FIEMAP, &request) != 0) return std::nullopt;
  return request.fm_mapped_extents;
}

}  // namespace rib::files
