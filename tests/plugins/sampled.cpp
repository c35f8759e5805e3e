// Calls that lose a known time in a known place, on any machine: they spin for longer when the call before
// them was long ago.

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <rib/workload.hpp>
#include <stdexcept>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

[[gnu::always_inline]] inline void spin(microseconds time) {
  for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
  }
}

[[gnu::noipa]] void steady(microseconds time) { spin(2 * time); }

struct Table {
  [[gnu::always_inline]] static void refill(microseconds time) { spin(4 * time); }
};

template <int Microseconds>
[[gnu::noipa]] void forgetful(bool has_waited) {
  steady(microseconds(Microseconds));
  if (has_waited) Table::refill(microseconds(Microseconds));
}

/// The C library goes on with a sleep that a signal has ended.
[[gnu::noipa]] void sleeping(bool has_waited) {
  steady(microseconds(10));
  if (has_waited) std::this_thread::sleep_for(microseconds(200));
}

void polling(bool has_waited) {
  const timespec time{0, has_waited ? 900'000 : 300'000};
  ppoll(nullptr, 0, &time, nullptr);
}

void throwing(bool has_waited) {
  for (int i = has_waited ? 20 : 2; i > 0; --i) {
    try {
      throw std::runtime_error("caught");
    } catch (const std::exception& error) {
      rib::keep(error.what());
    }
  }
}

void handling(bool has_waited) {
  static const auto earlier = std::signal(SIGRTMAX - 4, [](int) { _exit(7); });
  rib::keep(earlier);
  forgetful<10>(has_waited);
}

void blocking(bool has_waited) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  forgetful<10>(has_waited);
}

void unmoved(bool /*has_waited*/) { steady(microseconds(200)); }

template <void (*Call)(bool)>
class Sampled : public rib::Workload {
 public:
  explicit Sampled(const rib::Setup& /*setup*/) {}

  void run(rib::Meter& meter) override {
    const Clock::time_point before = Clock::now();
    meter.interfere();
    const bool has_waited = Clock::now() - before > microseconds(80);
    meter.start();
    Call(has_waited);
    meter.stop();
  }
};

RIB_REGISTER(Sampled<forgetful<10>>, "short", "");
RIB_REGISTER(Sampled<forgetful<160>>, "long", "");
RIB_REGISTER(Sampled<sleeping>, "sleeping", "");
RIB_REGISTER(Sampled<polling>, "polling", "");
RIB_REGISTER(Sampled<throwing>, "throwing", "");
RIB_REGISTER(Sampled<handling>, "handling", "");
RIB_REGISTER(Sampled<blocking>, "blocking", "");
RIB_REGISTER(Sampled<unmoved>, "unmoved", "");

}  // namespace
