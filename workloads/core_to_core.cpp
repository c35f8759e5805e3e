#include <atomic>
#include <future>
#include <rib/workload.hpp>
#include <thread>

#include "platform/affinity.hpp"
#include "workloads/event.hpp"

namespace rib {
namespace {

class CoreToCore : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("trips", 200, "Times there and back in one sample")
                               .at_least(1)
                               .at_most(1 << 30)}};
  }

  static Needs needs(const Setup& setup) {
    return {.setup_ns = 10e6, .call_ns = 50e3 + 150 * static_cast<double>(setup.count("trips"))};
  }

  explicit CoreToCore(const Setup& setup) : trips_(setup.count("trips")) {
    if (!setup.other_core()) throw Skip("needs a second core, and only one is allowed");
    std::packaged_task<void()> move([cpu = *setup.other_core()] { pin_to(cpu); });
    std::future<void> moved = move.get_future();
    partner_ = std::jthread([this, move = std::move(move)](const std::stop_token& stop) mutable {
      move();
      answer(stop);
    });
    moved.get();
  }

  void run(Meter& meter) override {
    const std::uint64_t trips = trips_;
    // The partner sleeps between samples, to leave its core to others. The first trip waits until it is up.
    ball_.store(0);
    wake_.send();
    serve(0);
    meter.interfere();
    meter.start();
    for (std::uint64_t trip = 1; trip <= trips; ++trip) serve(trip);
    meter.stop(2 * trips);
  }

 private:
  // No pause instruction in either loop: on some cores it takes longer than the transfer.
  void serve(std::uint64_t trip) {
    ball_.store(2 * trip + 1, std::memory_order_release);
    while (ball_.load(std::memory_order_acquire) != 2 * trip + 2) {
    }
  }

  void answer(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { wake_.send(); });
    const std::uint64_t trips = trips_;
    for (wake_.wait(); !stop.stop_requested(); wake_.wait()) {
      for (std::uint64_t trip = 0; trip <= trips; ++trip) {
        while (ball_.load(std::memory_order_acquire) != 2 * trip + 1) {
          if (stop.stop_requested()) return;  // the interference threw
        }
        ball_.store(2 * trip + 2, std::memory_order_release);
      }
    }
  }

  // Alone in a pair of lines, since neighbouring lines are prefetched together.
  alignas(256) std::atomic<std::uint64_t> ball_ = 0;
  alignas(256) std::uint64_t trips_;
  Event wake_;
  std::jthread partner_;  // last, so that it ends before what it uses
};

RIB_REGISTER(
    CoreToCore, "core-to-core",
    "Two threads write one cache line in turn; an operation is the line's way from one to the other");

}  // namespace
}  // namespace rib
