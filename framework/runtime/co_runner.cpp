#include "runtime/co_runner.hpp"

#include <sys/resource.h>

#include "platform/affinity.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"

namespace rib {

CpuUse own_cpu_use() {
  rusage counts{};
  getrusage(RUSAGE_THREAD, &counts);
  return {monotonic_ns(), thread_cpu_ns(), counts.ru_nivcsw, counts.ru_nvcsw};
}

CoRunner::CoRunner(int cpu, detail::Host& host, const std::function<std::unique_ptr<Instance>()>& make,
                   std::function<CpuUse()> cpu_use)
    : cpu_use_(std::move(cpu_use)), thread_([this, cpu, &host, &make] { work(cpu, host, make); }) {
  doing_.wait(Doing::starting);
  if (doing_ != Doing::failed) return;
  thread_.join();
  std::rethrow_exception(failure_);
}

CoRunner::~CoRunner() {
  order_ = Order::quit;
  order_.notify_one();
  thread_.join();
}

void CoRunner::work(int cpu, detail::Host& host, const std::function<std::unique_ptr<Instance>()>& make) {
  try {
    pin_to(cpu);
    const std::unique_ptr<Instance> instance = make();
    CpuUse resumed;
    while (true) {
      doing_ = Doing::paused;
      doing_.notify_one();
      order_.wait(Order::pause);
      if (order_ == Order::quit) break;
      const CpuUse start = cpu_use_();
      std::uint64_t operations = 0;
      while (order_ == Order::run) {
        for (const detail::Tally& tally : instance->run().tallies) operations += tally.operations;
        if (doing_ != Doing::running) doing_ = Doing::running;
      }
      const CpuUse end = cpu_use_();
      operations_per_s_ =
          1e9 * static_cast<double>(operations) / static_cast<double>(end.wall_ns - start.wall_ns);
      resumed.add(start, end);
    }
    if (resumed.was_disturbed()) host.warn(co_runner_disturbed);
  } catch (...) {
    failure_ = std::current_exception();
    doing_ = Doing::failed;
    doing_.notify_one();
  }
}

// Spins: the measuring CPU must not sleep between samples.
void CoRunner::await(Doing wanted) const {
  for (Doing doing = doing_; doing != wanted; doing = doing_) {
    if (doing == Doing::failed) std::rethrow_exception(failure_);
  }
}

void CoRunner::resume() {
  order_ = Order::run;
  order_.notify_one();
  await(Doing::running);
}

double CoRunner::pause() {
  order_ = Order::pause;
  await(Doing::paused);
  return operations_per_s_;
}

}  // namespace rib
