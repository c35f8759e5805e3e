// What the benchmark `profiler` runs. Each case prints, in nanoseconds, what it found by its own clock.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <rib/keep.hpp>
#include <rib/region.hpp>
#include <shared_mutex>
#include <string_view>
#include <thread>
#include <vector>

std::mutex free_mutex;
std::mutex long_mutex;
std::mutex short_mutex;
std::mutex condition_mutex;
std::shared_mutex shared_mutex;

namespace {

double now_ns() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// Returns how long it really took.
double spin(double ns) {
  const double start = now_ns();
  double now = start;
  while (now - start < ns) now = now_ns();
  return now - start;
}

/// The median of many batches.
template <class Event>
void print_cost(Event event) {
  std::thread([] {}).join();  // glibc leaves out the atomic instructions until there has been a second thread
  constexpr int events = 10000;
  std::vector<double> batches(101);
  for (double& ns : batches) {
    const double start = now_ns();
    for (int i = 0; i < events; ++i) event();
    ns = (now_ns() - start) / events;
  }
  std::ranges::sort(batches);
  std::printf("%f\n", batches[batches.size() / 2]);
}

/// In each round one thread holds the lock, and another waits for it.
template <class Guard, class Mutex>
void print_contention(const char* name, Mutex& mutex, int rounds, double ns) {
  std::atomic<int> turn = 0;
  double wait_ns = 0;
  double hold_ns = 0;
  std::thread waiter([&] {
    for (int round = 0; round < rounds; ++round) {
      while (turn != 2 * round + 1) std::this_thread::yield();
      const double start = now_ns();
      mutex.lock();
      wait_ns += now_ns() - start;
      mutex.unlock();
      ++turn;
    }
  });
  for (int round = 0; round < rounds; ++round) {
    while (turn != 2 * round) std::this_thread::yield();
    const Guard guard(mutex);
    ++turn;
    hold_ns += spin(ns);
  }
  waiter.join();
  std::printf("%s wait_ns %f\n%s hold_ns %f\n", name, wait_ns, name, hold_ns);
}

void print_known_times() {
  print_contention<std::unique_lock<std::mutex>>("long_mutex", long_mutex, 50, 2e6);
  print_contention<std::unique_lock<std::mutex>>("short_mutex", short_mutex, 10000, 5e3);
  print_contention<std::shared_lock<std::shared_mutex>>("shared_mutex", shared_mutex, 500, 1e5);

  std::condition_variable never;
  double hold_ns = 0;
  for (int round = 0; round < 20; ++round) {
    std::unique_lock guard(condition_mutex);
    hold_ns += spin(2e5);
    never.wait_for(guard, std::chrono::milliseconds(3));
    hold_ns += spin(2e5);
  }
  std::printf("condition_mutex hold_ns %f\n", hold_ns);

  double cpu_ns = 0;
  const double start = now_ns();
  for (int round = 0; round < 20; ++round) {
    RIB_REGION("sleepy");
    cpu_ns += spin(2e6);
    usleep(3000);
  }
  std::printf("sleepy total_ns %f\nsleepy cpu_ns %f\n", now_ns() - start, cpu_ns);
}

/// One call that is all kernel, and one that is all user mode.
void print_known_modes() {
  const int zeros = open("/dev/zero", O_RDONLY);
  std::FILE* const sink = std::fopen("/dev/null", "w");
  std::vector<char> buffer(1 << 20);
  std::vector<char> stream_buffer(1 << 20);
  std::setvbuf(sink, stream_buffer.data(), _IOFBF, stream_buffer.size());
  double kernel_ns = 0;
  double user_ns = 0;
  while (user_ns < 2e9) {
    const double start = now_ns();
    rib::keep(read(zeros, buffer.data(), buffer.size()));
    const double middle = now_ns();
    std::fprintf(sink, "%.3000Lf", 1e4000L / 3);
    kernel_ns += middle - start;
    user_ns += now_ns() - middle;
  }
  std::printf("read kernel_ns %f\nfprintf user_ns %f\n", kernel_ns, user_ns);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "lock") print_cost([] { const std::lock_guard guard(free_mutex); });
  if (name == "region") {
    print_cost([] {
      RIB_REGION("empty");
      rib::keep(0);  // or one test of the hooks could serve the whole loop
    });
  }
  if (name == "times") print_known_times();
  if (name == "modes") print_known_modes();
}
