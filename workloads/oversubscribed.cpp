#include <ctime>
#include <latch>
#include <rib/workload.hpp>
#include <thread>
#include <vector>

namespace rib {
namespace {

double thread_cpu_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

/// The threads inherit the one CPU that the harness has pinned their maker to.
class Oversubscribed : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {count_parameter("threads", 2, "Threads on the one CPU").at_least(1).at_most(256),
                           count_parameter("steps", 20'000'000,
                                           "Dependent multiplications in each thread's region")
                               .at_least(1)},
            .figures = {{"region_wall_ns", "The wall time of a thread's region, on average"},
                        {"region_cpu_ns", "The same by the thread's own CPU clock"},
                        {"wall_over_cpu", "How many times too slow the wall clock makes the code look"}}};
  }

  static Needs needs(const Setup& setup) {
    return {.call_ns = static_cast<double>(setup.count("threads")) *
                       (1e5 + static_cast<double>(setup.count("steps")))};
  }

  explicit Oversubscribed(const Setup& setup)
      : steps_(setup.count("steps")), regions_(setup.count("threads")) {}

  void run(Meter& meter) override {
    meter.interfere();
    meter.start();
    const Ticks start = tick();
    run_threads();
    const Ticks all = tick() - start;
    meter.stop(regions_.size());

    const double ns_per_tick = meter.elapsed_ns() / static_cast<double>(all);
    double wall_ns = 0;
    double cpu_ns = 0;
    for (const Times& region : regions_) {
      wall_ns += static_cast<double>(region.wall) * ns_per_tick / static_cast<double>(regions_.size());
      cpu_ns += region.cpu_ns / static_cast<double>(regions_.size());
    }
    meter.report("region_wall_ns", wall_ns);
    meter.report("region_cpu_ns", cpu_ns);
    meter.report("wall_over_cpu", wall_ns / cpu_ns);
  }

 private:
  struct Times {
    Ticks wall = 0;
    double cpu_ns = 0;
  };

  void run_threads() {
    std::latch go(1);
    std::vector<std::jthread> threads;
    try {
      for (Times& region : regions_) {
        threads.emplace_back([&] {
          go.wait();
          region = time_region();
        });
      }
    } catch (const std::system_error&) {
      go.count_down();  // or those that did start could not be joined
      throw;
    }
    go.count_down();
  }

  [[nodiscard]] Times time_region() const {
    const double cpu_start_ns = thread_cpu_ns();
    const Ticks start = tick();
    std::uint64_t value = start | 1;
    for (std::uint64_t i = 0; i < steps_; ++i) value *= value;
    keep(value);
    return {tick() - start, thread_cpu_ns() - cpu_start_ns};
  }

  std::uint64_t steps_;
  std::vector<Times> regions_;
};

RIB_REGISTER(Oversubscribed, "oversubscribed",
             "Threads share one CPU, and each times the same work by the wall clock and by its own");

}  // namespace
}  // namespace rib
