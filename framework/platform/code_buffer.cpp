#include "platform/code_buffer.hpp"

#include <sys/mman.h>

#include <cstring>

#include "base/errors.hpp"
#include "platform/encoding.hpp"

namespace rib {

CodeBuffer::CodeBuffer(std::size_t bytes, const std::function<void(std::span<std::byte>)>& emit)
    : memory_(bytes) {
  std::memset(memory_.data(), static_cast<int>(native_encoding().trap), bytes);
  emit(memory_.as<std::byte>());
  char* const start = reinterpret_cast<char*>(memory_.data());
  __builtin___clear_cache(start, start + bytes);
  if (mprotect(start, bytes, PROT_READ | PROT_EXEC) != 0) {
    throw_errno(
        "the system forbids running generated code; lift MemoryDenyWriteExecute or the SELinux execmem rule "
        "for rib");
  }
}

}  // namespace rib
