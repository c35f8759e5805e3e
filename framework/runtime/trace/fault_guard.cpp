#include "runtime/trace/fault_guard.hpp"

#include <array>
#include <csignal>

namespace rib::trace {
namespace {

std::array<struct sigaction, 2> earlier_handlers;

void on_fault(int signal, siginfo_t* information, void* context) {
  if (FaultGuard::is_guarding) {
    FaultGuard::is_guarding = false;
    FaultGuard::fault = reinterpret_cast<std::uint64_t>(information->si_addr);
    siglongjmp(FaultGuard::resume, 1);
  }
  // The fault is the workload's. It goes to the workload's own handler, or happens again and is fatal.
  const struct sigaction& earlier = earlier_handlers[signal == SIGSEGV ? 0 : 1];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, information, context);
  sigaction(signal, &earlier, nullptr);
  if (information->si_code <= 0) raise(signal);
}

}  // namespace

void FaultGuard::install() {
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  sigaction(SIGSEGV, &action, earlier_handlers.data());
  sigaction(SIGBUS, &action, &earlier_handlers[1]);
  is_guarding = false;  // a thread's first use of it may allocate
}

}  // namespace rib::trace
