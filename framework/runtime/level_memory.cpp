#include "runtime/level_memory.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <rib/declaration.hpp>
#include <span>

#include "base/hash.hpp"
#include "platform/mapping.hpp"

namespace rib {
namespace {

/// A copy takes about a millisecond a MiB, and one call uses little of a larger library.
constexpr std::size_t most_copied_bytes = 8 * MiB;

/// Every subject has the same copy of these, and of the runtime.
bool is_common(const dl_phdr_info& object) {
  const std::string name = std::filesystem::path(object.dlpi_name).filename();
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(is_common), &own);
  return reinterpret_cast<std::uintptr_t>(own.dli_fbase) == object.dlpi_addr ||
         std::ranges::any_of(
             std::array{"libc.so", "libm.so", "libstdc++.so", "libgcc_s.so", "ld-linux", "linux-vdso"},
             [&](const char* start) { return name.starts_with(start); });
}

[[gnu::no_sanitize_address]] void write_each_page(std::uintptr_t begin, std::size_t bytes) {
  auto* const memory = reinterpret_cast<volatile char*>(begin);
  for (std::size_t at = 0; at < bytes; at += page_bytes()) {
    const char byte = memory[at];
    memory[at] = byte;
  }
}

int copy_pages_of(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  std::size_t& bytes_left = *static_cast<std::size_t*>(data);
  for (const auto& segment : std::span(object->dlpi_phdr, is_common(*object) ? 0U : object->dlpi_phnum)) {
    const std::uintptr_t address = object->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t begin = address / page_bytes() * page_bytes();
    const std::size_t bytes = address + segment.p_filesz - begin;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || bytes > bytes_left) continue;
    const int usual = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (mprotect(reinterpret_cast<void*>(begin), bytes, usual | PROT_WRITE) != 0) continue;
    write_each_page(begin, bytes);
    mprotect(reinterpret_cast<void*>(begin), bytes, usual);
    bytes_left -= bytes;
  }
  return 0;
}

}  // namespace

void copy_loaded_pages() {
  std::size_t bytes_left = most_copied_bytes;
  dl_iterate_phdr(copy_pages_of, &bytes_left);
}

void level_heap(std::uint64_t seed) {
  constexpr std::size_t span_bytes = 4 * KiB;
  constexpr std::size_t grain_bytes = alignof(std::max_align_t);
  // Larger than the gaps that loading leaves, so that it comes from the heap's end, and too small to be
  // mapped.
  constexpr std::size_t filler_bytes = 96 * KiB;
  static void* volatile filler = nullptr;
  filler = std::malloc(filler_bytes);
  const auto end = reinterpret_cast<std::uintptr_t>(filler);
  std::free(filler);
  const std::uint64_t wanted = (Hash().add(seed).value() >> 32) * grain_bytes;
  filler = std::malloc(filler_bytes + (wanted - end) % span_bytes);
}

}  // namespace rib
