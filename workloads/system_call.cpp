#include <sys/syscall.h>
#include <unistd.h>

#include <rib/workload.hpp>

namespace rib {
namespace {

class SystemCall : public Workload {
 public:
  static Declaration declare() {
    return {
        .parameters = {count_parameter("calls", 100, "Calls in one sample").at_least(1).at_most(1 << 30)}};
  }

  static Needs needs(const Setup& setup) {
    return {.call_ns = 150 * static_cast<double>(setup.count("calls"))};
  }

  explicit SystemCall(const Setup& setup) : calls_(setup.count("calls")) {}

  void run(Meter& meter) override {
    const std::uint64_t calls = calls_;
    meter.interfere();
    meter.start();
    // By number, so that no library can answer from a cache.
    for (std::uint64_t call = 0; call < calls; ++call) syscall(SYS_getppid);
    meter.stop(calls);
  }

 private:
  std::uint64_t calls_;
};

RIB_REGISTER(SystemCall, "system-call", "Enters and leaves the kernel with getppid; an operation is a call");

}  // namespace
}  // namespace rib
