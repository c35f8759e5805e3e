#include "machine/probe/tlb_flusher.hpp"

#include <sys/mman.h>

#include "base/errors.hpp"
#include "machine/probe/arch/native.hpp"
#include "platform/mapping.hpp"

namespace rib::probe {

TlbFlusher::TlbFlusher() {
  const std::size_t bytes = pages_for_whole_flush * page_bytes();
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw_errno("cannot reserve the addresses for emptying the TLBs");
  span_ = {static_cast<std::byte*>(start), bytes};
  madvise(start, bytes, MADV_NOHUGEPAGE);
  // The kernel invalidates from the first page that is present to the last.
  for (const volatile std::byte* const end : {&span_.front(), &span_.back()}) {
    [[maybe_unused]] const std::byte zero = *end;
  }
}

TlbFlusher::~TlbFlusher() { munmap(span_.data(), span_.size()); }

void TlbFlusher::flush() const {
  for (const int protection : {PROT_NONE, PROT_READ}) {
    if (mprotect(span_.data(), span_.size(), protection) != 0) throw_errno("cannot empty the TLBs");
  }
}

}  // namespace rib::probe
