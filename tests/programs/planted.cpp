// A program whose work is known. Each kind takes about a millisecond for each unit, on a core of 3 GHz.
//
//   planted registers UNITS         touches no memory
//   planted chase UNITS KIB         follows a shuffled ring of lines
//   planted threads UNITS COUNT     so many threads each do the first kind
//   planted faults UNITS            touches a thousand new pages for each unit
//   planted epoll UNITS             is the first kind, but fails if it was ever stopped while it waited
//   planted waits UNITS MS          is the first kind, and then sleeps

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <random>
#include <rib/keep.hpp>
#include <string>
#include <thread>
#include <vector>

namespace {

[[gnu::noinline]] void use_registers(std::uint64_t units) {
  std::uint64_t state = units;
  for (std::uint64_t i = 0; i < units * 750'000; ++i) state = state * 0x9e37'79b9'7f4a'7c15 + 1;
  rib::keep(state);
}

void chase(std::uint64_t units, std::size_t kib) {
  struct alignas(64) Line {
    const Line* next = nullptr;
  };
  std::vector<Line> lines(kib * 1024 / sizeof(Line));
  std::vector<std::uint32_t> order(lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(kib));
  for (std::size_t i = 0; i < order.size(); ++i) lines[order[i]].next = &lines[order[(i + 1) % order.size()]];
  const Line* at = lines.data();
  for (std::uint64_t i = 0; i < units * 250'000; ++i) at = at->next;
  rib::keep(at);
}

void take_faults(std::size_t pages) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* const memory =
      mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * page, MADV_NOHUGEPAGE);
  for (std::size_t i = 0; i < pages; ++i) static_cast<volatile char*>(memory)[i * page] = 1;
}

/// One thread waits in epoll_wait for as long as another works. Returns whether the call failed.
bool is_interrupted(std::uint64_t units) {
  const int done = eventfd(0, 0);
  const int watcher = epoll_create1(0);
  epoll_event event{.events = EPOLLIN};
  epoll_ctl(watcher, EPOLL_CTL_ADD, done, &event);
  const std::jthread worker([&] {
    use_registers(units);
    eventfd_write(done, 1);
  });
  return epoll_wait(watcher, &event, 1, -1) < 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& kind = words.at(0);
  const std::uint64_t units = std::stoul(words.at(1));
  if (kind == "registers") {
    use_registers(units);
  } else if (kind == "chase") {
    chase(units, std::stoul(words.at(2)));
  } else if (kind == "threads") {
    std::vector<std::jthread> threads(std::stoul(words.at(2)));
    for (std::jthread& thread : threads) thread = std::jthread(use_registers, units);
  } else if (kind == "faults") {
    take_faults(1000 * units);
  } else if (kind == "epoll") {
    return is_interrupted(units) ? 1 : 0;
  } else if (kind == "waits") {
    use_registers(units);
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoul(words.at(2))));
  } else {
    return 2;
  }
}
