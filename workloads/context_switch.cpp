#include <rib/workload.hpp>
#include <thread>

#include "workloads/event.hpp"

namespace rib {
namespace {

class ContextSwitch : public Workload {
 public:
  static Declaration declare() {
    return {
        .parameters =
            {count_parameter("trips", 50, "Times there and back in one sample").at_least(1).at_most(1 << 30)},
        .phases = {"alone", "switching"},
        .figures = {{"switch_ns", "The time of one hand-over, without that of its two system calls"}}};
  }

  static Needs needs(const Setup& setup) {
    return {.call_ns = 5000 * static_cast<double>(setup.count("trips")), .interferences = 2};
  }

  // The partner inherits the one CPU that the harness has pinned this thread to.
  explicit ContextSwitch(const Setup& setup)
      : trips_(setup.count("trips")), partner_([this](const std::stop_token& stop) { answer(stop); }) {}

  void run(Meter& meter) override {
    const std::uint64_t hand_overs = 2 * trips_;
    meter.interfere();
    meter.start();
    for (std::uint64_t i = 0; i < hand_overs; ++i) {
      back_.send();
      back_.wait();
    }
    meter.stop(hand_overs);
    const double alone_ns = meter.elapsed_ns();

    meter.phase("switching");
    meter.interfere();
    meter.start();
    for (std::uint64_t i = 0; i < hand_overs; i += 2) {
      there_.send();
      back_.wait();
    }
    meter.stop(hand_overs);
    meter.report("switch_ns", (meter.elapsed_ns() - alone_ns) / static_cast<double>(hand_overs));
  }

 private:
  void answer(const std::stop_token& stop) const {
    const std::stop_callback wake(stop, [this] { there_.send(); });
    for (there_.wait(); !stop.stop_requested(); there_.wait()) back_.send();
  }

  std::uint64_t trips_;
  Event there_;
  Event back_;
  std::jthread partner_;  // last, so that it ends before the events are closed
};

RIB_REGISTER(ContextSwitch, "context-switch",
             "Two threads on one CPU wake each other in turn; an operation is a hand-over");

}  // namespace
}  // namespace rib
