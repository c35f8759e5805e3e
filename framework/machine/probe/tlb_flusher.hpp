#pragma once

#include <cstddef>
#include <span>

namespace rib::probe {

/// Makes the kernel empty this process's TLBs, by changing the protection of a span too long to invalidate
/// piece by piece. Only the pages at its two ends exist, so it takes addresses and no memory.
class TlbFlusher {
 public:
  TlbFlusher();
  TlbFlusher(const TlbFlusher&) = delete;
  TlbFlusher& operator=(const TlbFlusher&) = delete;
  ~TlbFlusher();

  void flush() const;

 private:
  std::span<std::byte> span_;
};

}  // namespace rib::probe
