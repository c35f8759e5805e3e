// A program that calls one function, and times it by itself.
//
//   watch_subject STEPS TRASHED-KIB PAUSE-US MEGABYTES [timed]
//
// It goes on until there is a folder `done`. With `timed` it works in short bursts, and then prints the
// median time of a call in ns. Otherwise it reads no timer.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <random>
#include <rib/ticks.hpp>
#include <string>
#include <vector>

namespace {

struct alignas(64) Line {
  const Line* next;
};

std::vector<Line> chain_of(std::size_t count) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  std::vector<Line> lines(count);
  for (std::size_t i = 0; i < count; ++i) lines[order[i]].next = &lines[order[(i + 1) % count]];
  return lines;
}

}  // namespace

extern "C" [[gnu::noipa]] const void* planted(const void* start, std::size_t steps) {
  const auto* line = static_cast<const Line*>(start);
  for (std::size_t i = 0; i < steps; ++i) line = line->next;
  return line;
}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  const std::size_t steps = std::stoul(argv[1]);
  const std::vector<Line> chain = chain_of(256);
  const std::vector<Line> other_work(std::stoul(argv[2]) * 1024 / sizeof(Line));
  const auto pause_us = static_cast<useconds_t>(std::stoul(argv[3]));
  const std::vector<char> ballast(std::stoul(argv[4]) << 20, 1);
  const bool times_itself = argc > 5;

  std::vector<std::uint64_t> ticks;
  const Clock::time_point start = Clock::now();
  const std::uint64_t first_tick = rib::tick();
  while (access("done", F_OK) != 0) {
    if (times_itself) usleep(50'000);
    for (int call = 0; call < 100; ++call) {
      for (const Line& line : other_work) asm volatile("" : : "r"(line.next));
      if (pause_us > 0) usleep(pause_us);
      const std::uint64_t before = times_itself ? rib::tick() : 0;
      const void* const end = planted(chain.data(), steps);
      if (times_itself) ticks.push_back(rib::tick() - before);
      asm volatile("" : : "r"(end), "r"(ballast.data()) : "memory");
    }
  }
  if (!times_itself) return 0;
  const double ns_per_tick = std::chrono::duration<double, std::nano>(Clock::now() - start).count() /
                             static_cast<double>(rib::tick() - first_tick);
  std::ranges::sort(ticks);
  std::printf("%f\n", static_cast<double>(ticks[ticks.size() / 2]) * ns_per_tick);
}
