#include <rib/workload.hpp>
#include <thread>
#include <vector>

namespace rib {
namespace {

/// The threads inherit the CPU of their maker, and compete for it for as long as the point is measured.
class BusyThreads : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("threads", 1, "Threads of ordinary priority").at_most(64)}};
  }

  static Needs needs(const Setup& setup) {
    if (setup.role() == Role::measured) throw Skip("it only interferes; there is nothing in it to time");
    return {.setup_ns = 5e6 * static_cast<double>(setup.count("threads")), .call_ns = 100};
  }

  explicit BusyThreads(const Setup& setup) {
    for (std::uint64_t i = 0; i < setup.count("threads"); ++i) {
      threads_.emplace_back([](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
        }
      });
    }
  }

  void run(Meter& meter) override {
    meter.start();
    meter.stop(0);
  }

 private:
  std::vector<std::jthread> threads_;
};

RIB_REGISTER(BusyThreads, "busy-threads",
             "Background load: threads that spin on the same CPU, during the baseline too, so read `ns`");

}  // namespace
}  // namespace rib
