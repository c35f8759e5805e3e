#pragma once

#include <sys/mman.h>

#include <memory_resource>
#include <new>

namespace rib::trace {

/// Memory that malloc has no part in. The traced call may be inside malloc at any step. And what it allocates
/// must lie where it lay in the trace, so nothing else may allocate between the trace and the samples.
class OwnMemory {
 public:
  std::pmr::memory_resource* get() { return &pieces_; }

 private:
  class Pages : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
      void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (pages == MAP_FAILED) throw std::bad_alloc();
      return pages;
    }
    void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override {
      munmap(pages, bytes);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }
  };

  Pages pages_;
  std::pmr::monotonic_buffer_resource pieces_{1 << 20, &pages_};
};

}  // namespace rib::trace
