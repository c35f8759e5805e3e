#include <rib/workload.hpp>

#include "workloads/own_events.hpp"

namespace rib {
namespace {

class CounterCalls : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {events_parameter(),
                           choice_parameter(
                               "backend", {"papi", "perf", "perf-read", "perf-user"},
                               "PAPI; or perf_event, read the cheaper way, by read() or from user space")},
            .phases = {"start", "read", "stop"},
            .figures = {
                {"empty_instructions", "In phase stop: what a start and a stop count with nothing between"}}};
  }

  static Needs needs(const Setup&) { return {.setup_ns = 20e6, .call_ns = 10e3, .interferences = 3}; }

  explicit CounterCalls(const Setup& setup)
      : events_(open_own_events(setup, counters::parse_backend(setup.text("backend")))) {}

  void run(Meter& meter) override {
    counters::Counts counts{};
    time(meter, "start", [&] { events_->start(); });
    time(meter, "read", [&] { events_->read(counts); });
    time(meter, "stop", [&] { events_->stop(); });
    if (counts_instructions_) meter.report("empty_instructions", static_cast<double>(count_nothing()));
  }

 private:
  template <class Call>
  static void time(Meter& meter, std::string_view phase, Call call) {
    meter.phase(phase);
    meter.interfere();
    meter.start();
    call();
    meter.stop();
  }

  std::uint64_t count_nothing() {
    counters::Counts counts{};
    events_->start();
    events_->stop();
    events_->read(counts);
    const std::uint64_t before = events_->restarts_at_zero() ? 0 : counts[0];
    events_->start();
    events_->stop();
    events_->read(counts);
    return counts[0] - before;
  }

  std::unique_ptr<counters::EventSet> events_;
  bool counts_instructions_ = counters::has_pmu();
};

RIB_REGISTER(CounterCalls, "counter-calls", "Times the calls that start, read and stop counters");

}  // namespace
}  // namespace rib
