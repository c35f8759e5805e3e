#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace rib {

class FileDescriptor;

enum class PageSize { small, huge };

std::size_t page_bytes();

/// Owns page-aligned memory. Every kind is prefaulted, so that no later access takes a page fault.
class Mapping {
 public:
  Mapping() = default;
  /// Private zeroed memory. Small pages are small whatever the system's policy; huge ones are only asked
  /// for, so check `is_huge`. With a `node`, all of it lies on that NUMA node and stays there.
  explicit Mapping(std::size_t bytes, PageSize pages = PageSize::small, std::optional<int> node = {});
  /// Part of a file, writable and shared with other processes.
  static Mapping shared(const FileDescriptor& file, std::size_t bytes, std::uint64_t offset = 0);
  /// The same, but a page that is written becomes this process's own, at the cost of a fault.
  static Mapping copy_on_write(const FileDescriptor& file, std::size_t bytes, std::uint64_t offset);
  /// Read-only pages that are all the kernel's one page of zeros: many translations, hardly any data.
  static Mapping zero_pages(std::size_t bytes);
  /// Writable pages, of which each run of `pages_a_frame` shows one and the same frame.
  static Mapping aliased(std::size_t pages, std::size_t pages_a_frame);

  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(reserved_, other.reserved_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size() / sizeof(T)};
  }

  /// Whether the kernel backs all of it with huge pages.
  [[nodiscard]] bool is_huge() const;

 private:
  void reserve(std::size_t bytes, std::size_t alignment, int protection, int flags, int fd,
               std::uint64_t offset = 0);
  void read_every_page() const;
  void write_every_page() const;

  std::span<std::byte> reserved_;
  std::span<std::byte> bytes_;
};

}  // namespace rib
