#include "runtime/bridge/watched_count.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/errors.hpp"
#include "platform/mapping.hpp"

namespace rib::bridge {

WatchedCount::WatchedCount()
    : file_(FileDescriptor::in_memory("count")),
      page_table_(FileDescriptor::open_if_any("/proc/self/pagemap")) {
  set(0);
  constexpr int access = PROT_READ | PROT_WRITE;
  page_ = mmap(nullptr, 2 * page_bytes(), access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page_ == MAP_FAILED ||
      mmap(page_, page_bytes(), access, MAP_SHARED | MAP_FIXED, file_.get(), 0) == MAP_FAILED)
    throw_errno("cannot map a page");
}

WatchedCount::~WatchedCount() { munmap(page_, 2 * page_bytes()); }

void WatchedCount::set(std::int64_t value) const {
  file_.write_at(page_bytes() - sizeof value, {reinterpret_cast<const char*>(&value), sizeof value});
}

void* WatchedCount::address() const {
  return static_cast<char*>(page_) + page_bytes() - sizeof(std::int64_t);
}

void WatchedCount::watch() const { madvise(page_, page_bytes(), MADV_DONTNEED); }

bool WatchedCount::was_read() const {
  constexpr int present_bit = 63;
  if (!page_table_) return true;
  std::uint64_t entry = 0;
  static_cast<void>(
      page_table_->read_at(reinterpret_cast<std::uintptr_t>(page_) / page_bytes() * sizeof entry,
                           {reinterpret_cast<char*>(&entry), sizeof entry}));
  return (entry >> present_bit) != 0;
}

}  // namespace rib::bridge
