#include "workloads/files/file_set.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "platform/page_cache.hpp"
#include "workloads/files/io_buffer.hpp"

namespace rib::files {

FileSet::FileSet(std::filesystem::path folder, const Options& options, std::uint64_t seed)
    : folder_(std::move(folder)),
      options_(options),
      contents_(options.call_bytes, seed),
      buffer_(io_buffer(options.call_bytes)) {}

FileSet::~FileSet() { unlink_all(); }

std::filesystem::path FileSet::path(std::size_t file) const { return folder_ / fmt::format("{}.data", file); }

void FileSet::create() {
  remove();
  contents_.renew();
  const int flags =
      O_RDWR | O_CREAT | O_EXCL | (options_.sync ? O_SYNC : 0) | (options_.direct ? O_DIRECT : 0);
  while (open_.size() < options_.files) open_.push_back(FileDescriptor::open(path(open_.size()), flags));
}

std::uint64_t FileSet::write(const Block& block) {
  std::uint64_t calls = 0;
  block.in_pieces(options_.call_bytes, [&](const Block& piece) {
    open_[piece.file].write_at(piece.offset, contents_.of(piece));
    ++calls;
  });
  return calls;
}

void FileSet::flush() const {
  for (const FileDescriptor& file : open_) file.sync();
}

void FileSet::evict() const {
  for (const FileDescriptor& file : open_) rib::evict(file);
}

void FileSet::verify() {
  for (std::size_t file = 0; file < open_.size(); ++file) {
    Block{file, 0, options_.file_bytes}.in_pieces(options_.call_bytes, [&](const Block& piece) {
      const std::string_view got = open_[file].read_at(piece.offset, buffer_.as<char>().first(piece.bytes));
      if (got.size() != piece.bytes)
        throw std::runtime_error(fmt::format("'{}' is shorter than what was written", path(file).native()));
      const std::string_view written = contents_.of(piece);
      if (got == written) return;
      const auto same_bytes =
          static_cast<std::uint64_t>(std::ranges::mismatch(got, written).in1 - got.begin());
      throw std::runtime_error(fmt::format("'{}' differs at byte {} from what was written",
                                           path(file).native(), piece.offset + same_bytes));
    });
  }
}

void FileSet::remove() {
  if (open_.empty()) return;
  unlink_all();
  FileDescriptor::open(folder_, O_RDONLY | O_DIRECTORY).sync();
}

void FileSet::unlink_all() noexcept {
  for (; !open_.empty(); open_.pop_back()) unlink(path(open_.size() - 1).c_str());
}

}  // namespace rib::files
