// A chase through 512 MiB that shares no code with RIB. It prints the nanoseconds of one load.
//   plain_chase small|huge

#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <utility>

namespace {

struct alignas(64) Line {
  const Line* next;
};

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t bytes = std::size_t{512} << 20;
  constexpr std::size_t count = bytes / sizeof(Line);
  auto* const lines = static_cast<Line*>(std::aligned_alloc(std::size_t{2} << 20, bytes));
  if (argc != 2 || lines == nullptr) return 2;
  madvise(lines, bytes, std::string_view(argv[1]) == "huge" ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  // Sattolo's shuffle leaves a single cycle.
  for (std::size_t i = 0; i < count; ++i) lines[i].next = lines + i;
  std::mt19937_64 random(std::random_device{}());
  for (std::size_t i = count - 1; i > 0; --i) std::swap(lines[i].next, lines[random() % i].next);

  constexpr int loads = 1'000'000;
  const Line* at = lines;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < loads; ++i) at = *static_cast<const Line* const volatile*>(&at->next);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", took.count() / loads);
  return 0;
}
