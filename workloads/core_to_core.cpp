#include <atomic>
#include <future>
#include <rib/workload.hpp>
#include <span>
#include <thread>
#include <vector>

#include "platform/site.hpp"
#include "workloads/event.hpp"

namespace rib {
namespace {

class CoreToCore : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("trips", 200, "Times there and back for each line in one sample")
                               .at_least(1)
                               .at_most(1 << 30),
                           count_parameter("lines", 1, "How many lines; their way depends on their address")
                               .at_least(1)
                               .at_most(1 << 16),
                           cpu_parameter(),
                           text_parameter("other_cpu", "",
                                          "The CPU of the second thread, if not the nearest other core")}};
  }

  static Needs needs(const Setup& setup) {
    static_cast<void>(OwnCpu(setup));
    site_number(setup, "other_cpu");
    return {.memory_bytes = setup.count("lines") * sizeof(Ball),
            .setup_ns = 10e6,
            .call_ns = 50e3 + 150 * static_cast<double>(setup.count("trips") * setup.count("lines"))};
  }

  explicit CoreToCore(const Setup& setup)
      : balls_(setup.count("lines")), trips_(setup.count("trips")), cpu_(setup) {
    std::optional<int> other = site_number(setup, "other_cpu");
    if (!other) other = setup.other_core();
    if (!other) throw Skip("needs a second core, and only one is allowed");
    cpu_.go_there();
    if (*other == sched_getcpu()) throw Skip("both threads would have one CPU");
    std::packaged_task<void()> move([cpu = *other] { pin_to(cpu); });
    std::future<void> moved = move.get_future();
    partner_ = std::jthread([this, move = std::move(move)](const std::stop_token& stop) mutable {
      move();
      answer(stop);
    });
    moved.get();
  }

  void run(Meter& meter) override {
    cpu_.go_there();
    const std::span<Ball> balls = balls_;
    const std::uint64_t trips = trips_;
    for (Ball& ball : balls) ball.value.store(0);
    // The partner sleeps between samples, to leave its core to others. The first trip waits until it is up.
    wake_.send();
    serve(balls.front(), 0);
    meter.interfere();
    meter.start();
    for (Ball& ball : balls) {
      for (std::uint64_t trip = 1; trip <= trips; ++trip) serve(ball, trip);
    }
    meter.stop(2 * trips * balls.size());
  }

 private:
  /// Alone in a pair of lines, since neighbouring lines are prefetched together.
  struct alignas(256) Ball {
    std::atomic<std::uint64_t> value = 0;
  };

  // No pause instruction in either loop: on some cores it takes longer than the transfer.
  static void serve(Ball& ball, std::uint64_t trip) {
    ball.value.store(2 * trip + 1, std::memory_order_release);
    while (ball.value.load(std::memory_order_acquire) != 2 * trip + 2) {
    }
  }

  void answer(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { wake_.send(); });
    const std::span<Ball> balls = balls_;
    const std::uint64_t trips = trips_;
    for (wake_.wait(); !stop.stop_requested(); wake_.wait()) {
      for (Ball& ball : balls) {
        for (std::uint64_t trip = &ball == balls.data() ? 0 : 1; trip <= trips; ++trip) {
          while (ball.value.load(std::memory_order_acquire) != 2 * trip + 1) {
            if (stop.stop_requested()) return;  // the interference threw
          }
          ball.value.store(2 * trip + 2, std::memory_order_release);
        }
      }
    }
  }

  std::vector<Ball> balls_;
  std::uint64_t trips_;
  OwnCpu cpu_;
  Event wake_;
  std::jthread partner_;  // last, so that it ends before what it uses
};

RIB_REGISTER(CoreToCore, "core-to-core",
             "Two threads write a cache line in turn; an operation is the line's way from one to the other");

}  // namespace
}  // namespace rib
