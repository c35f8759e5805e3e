#include "runtime/co_runner.hpp"

#include "platform/affinity.hpp"
#include "platform/timer.hpp"

namespace rib {

CoRunner::CoRunner(int cpu, const std::function<std::unique_ptr<Instance>()>& make)
    : thread_([this, cpu, &make] { work(cpu, make); }) {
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

void CoRunner::work(int cpu, const std::function<std::unique_ptr<Instance>()>& make) {
  try {
    pin_to(cpu);
    const std::unique_ptr<Instance> instance = make();
    while (true) {
      doing_ = Doing::paused;
      doing_.notify_one();
      order_.wait(Order::pause);
      if (order_ == Order::quit) return;
      const std::int64_t start_ns = monotonic_ns();
      std::uint64_t operations = 0;
      while (order_ == Order::run) {
        for (const detail::Tally& tally : instance->run().tallies) operations += tally.operations;
        if (doing_ != Doing::running) doing_ = Doing::running;
      }
      operations_per_s_ =
          1e9 * static_cast<double>(operations) / static_cast<double>(monotonic_ns() - start_ns);
    }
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
