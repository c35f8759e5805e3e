#pragma once

#include <ucontext.h>

#include <cerrno>
#include <cstdint>

namespace rib::trace {

/// Where a signal has found a thread. One that falls due during a system call is delivered when that returns,
/// or when it is about to be made again.
struct Interruption {
  std::uint64_t address = 0;
  bool was_in_kernel = false;
  bool has_ended_a_wait = false;
};

#if defined(__x86_64__)

// The instruction `syscall`, which has two bytes, leaves the address that follows it in rcx.
inline Interruption interruption_of(const ucontext_t& context) {
  const greg_t* const registers = context.uc_mcontext.gregs;
  const bool has_returned = registers[REG_RCX] == registers[REG_RIP];
  return {static_cast<std::uint64_t>(registers[REG_RIP] - (has_returned ? 2 : 0)),
          has_returned || registers[REG_RCX] == registers[REG_RIP] + 2,
          has_returned && registers[REG_RAX] == -EINTR};
}

#else

inline Interruption interruption_of(const ucontext_t& context) {
  constexpr std::uint32_t system_call = 0xd4000001;
  const std::uint64_t address = context.uc_mcontext.pc;
  const auto* const code = reinterpret_cast<const std::uint32_t*>(address);
  const bool has_returned = address % 4096 != 0 && code[-1] == system_call;  // the page before may be missing
  return {address - (has_returned ? 4 : 0), has_returned || *code == system_call,
          has_returned && static_cast<std::int64_t>(context.uc_mcontext.regs[0]) == -EINTR};
}

#endif

}  // namespace rib::trace
