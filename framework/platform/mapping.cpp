#include "platform/mapping.hpp"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "platform/memory.hpp"

namespace rib {
namespace {

std::size_t round_up(std::size_t number, std::size_t multiple) {
  return (number + multiple - 1) / multiple * multiple;
}

std::size_t huge_page_bytes() {
  const auto setting = read_setting("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
  return setting ? std::stoull(*setting) : page_bytes();
}

void bind_to_node(std::span<std::byte> memory, std::size_t node) {
  std::vector<std::uint64_t> mask(node / 64 + 1);
  mask.back() = std::uint64_t{1} << node % 64;
  if (syscall(SYS_mbind, memory.data(), memory.size(), MPOL_BIND, mask.data(), 64 * mask.size() + 1, 0) != 0)
    throw_errno("cannot take memory from node " + std::to_string(node));
}

}  // namespace

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void Mapping::reserve(std::size_t bytes, std::size_t alignment, int protection, int flags, int fd,
                      std::uint64_t offset) {
  // Spare pages at both ends of an aligned range also keep the kernel from merging it with a neighbour.
  const std::size_t spare = alignment > page_bytes() ? alignment + page_bytes() : 0;
  const std::size_t length = round_up(std::max<std::size_t>(bytes, 1), alignment) + spare;
  void* const start = mmap(nullptr, length, protection, flags, fd, static_cast<off_t>(offset));
  if (start == MAP_FAILED) throw_errno("cannot map " + format_bytes(static_cast<double>(length)));
  reserved_ = {static_cast<std::byte*>(start), length};
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  bytes_ = reserved_.subspan(spare > 0 ? round_up(address + 1, alignment) - address : 0, bytes);
}

void Mapping::read_every_page() const {
  const std::size_t page = page_bytes();
  for (std::size_t offset = 0; offset < size(); offset += page) {
    [[maybe_unused]] const std::byte first = *static_cast<volatile std::byte*>(data() + offset);
  }
}

void Mapping::write_every_page() const {
  // A read would map the zero page or leave a shared page clean, and the first write would still fault.
  const std::size_t page = page_bytes();
  for (std::size_t offset = 0; offset < size(); offset += page) {
    volatile std::byte& first = bytes_[offset];
    first = std::byte{first};
  }
}

Mapping::Mapping(std::size_t bytes, PageSize pages, std::optional<int> node) {
  const bool huge = pages == PageSize::huge;
  const std::size_t alignment = huge ? huge_page_bytes() : page_bytes();
  reserve(bytes, alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  // A kernel without transparent huge pages refuses both pieces of advice, and gives small pages.
  madvise(data(), round_up(bytes, alignment), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (node) bind_to_node(reserved_, static_cast<std::size_t>(*node));
  const std::size_t page = page_bytes();
  for (std::size_t offset = 0; offset < bytes; offset += page) {
    *static_cast<volatile std::byte*>(data() + offset) = std::byte{0};
  }
}

Mapping Mapping::shared(const FileDescriptor& file, std::size_t bytes, std::uint64_t offset) {
  Mapping mapping;
  mapping.reserve(bytes, page_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), offset);
  madvise(mapping.data(), bytes, MADV_NOHUGEPAGE);
  mapping.read_every_page();  // first, since a fault on reading maps the pages around it too
  mapping.write_every_page();
  return mapping;
}

Mapping Mapping::copy_on_write(const FileDescriptor& file, std::size_t bytes, std::uint64_t offset) {
  Mapping mapping;
  mapping.reserve(bytes, page_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get(), offset);
  madvise(mapping.data(), bytes, MADV_NOHUGEPAGE);
  mapping.read_every_page();
  return mapping;
}

Mapping Mapping::zero_pages(std::size_t bytes) {
  Mapping mapping;
  mapping.reserve(bytes, page_bytes(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  madvise(mapping.data(), bytes, MADV_NOHUGEPAGE);
  mapping.read_every_page();
  return mapping;
}

Mapping Mapping::aliased(std::size_t pages, std::size_t pages_a_frame) {
  const std::size_t page = page_bytes();
  const FileDescriptor frames = FileDescriptor::in_memory("rib-frames");
  frames.write_all(std::string(round_up(pages, pages_a_frame) / pages_a_frame * page, '\0'));
  Mapping mapping;
  mapping.reserve(pages * page, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  for (std::size_t i = 0; i < pages; ++i) {
    if (mmap(mapping.data() + i * page, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, frames.get(),
             static_cast<off_t>(i / pages_a_frame * page)) == MAP_FAILED) {
      throw_errno("cannot map " + std::to_string(pages) + " views of a page");
    }
  }
  mapping.write_every_page();
  return mapping;
}

Mapping::~Mapping() {
  if (!reserved_.empty()) munmap(reserved_.data(), reserved_.size());
}

bool Mapping::is_huge() const { return huge_bytes_at(data()) >= size(); }

}  // namespace rib
