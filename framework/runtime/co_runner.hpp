#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <thread>

#include "base/cpu_use.hpp"
#include "runtime/instance.hpp"

namespace rib {

/// Of the calling thread, so far.
CpuUse own_cpu_use();

/// A workload that runs on another CPU while it is resumed. Paused, its thread sleeps: one that spun would
/// take a share of the core from the baseline.
class CoRunner {
 public:
  /// `make` is called on the new thread, so that the workload's memory and threads are near `cpu`. At the end
  /// `host` is told if other programs have kept it from running. Tests pass another `cpu_use`.
  CoRunner(int cpu, detail::Host& host, const std::function<std::unique_ptr<Instance>()>& make,
           std::function<CpuUse()> cpu_use = own_cpu_use);
  CoRunner(const CoRunner&) = delete;
  CoRunner& operator=(const CoRunner&) = delete;
  ~CoRunner();

  /// Returns once the workload has finished a call and is in the next.
  void resume();
  /// Returns once it has stopped, with its operations in each second since it was resumed.
  double pause();

 private:
  enum class Order : int { pause, run, quit };
  enum class Doing : int { starting, paused, running, failed };

  void work(int cpu, detail::Host& host, const std::function<std::unique_ptr<Instance>()>& make);
  void await(Doing wanted) const;

  std::atomic<Order> order_ = Order::pause;
  std::atomic<Doing> doing_ = Doing::starting;
  double operations_per_s_ = 0;
  std::function<CpuUse()> cpu_use_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace rib
