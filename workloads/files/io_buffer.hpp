#pragma once

#include <sys/mman.h>

#include <cstddef>

#include "platform/mapping.hpp"

namespace rib::files {

/// Memory whose neighbouring pages are not physical neighbours. Direct I/O can be several times faster
/// through contiguous pages, so a point and its baseline must not be left to the allocator's luck.
inline Mapping io_buffer(std::size_t bytes) {
  Mapping memory(bytes);
  // Pages that are faulted in one after another tend to be adjacent: take the even ones, then the odd.
  madvise(memory.data(), bytes, MADV_DONTNEED);
  const std::size_t page = page_bytes();
  for (const std::size_t first : {std::size_t{0}, page}) {
    for (std::size_t offset = first; offset < bytes; offset += 2 * page) memory.data()[offset] = std::byte{0};
  }
  return memory;
}

}  // namespace rib::files
