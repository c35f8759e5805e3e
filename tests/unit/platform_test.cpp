#include <sys/prctl.h>

#include <array>
#include <cmath>

#include "base/files.hpp"
#include "platform/mapping.hpp"
#include "platform/memory.hpp"
#include "platform/timer.hpp"
#include "platform/topology.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"

namespace rib::test {
namespace {

TEST_CASE("the timer's step is found from the clusters of durations") {
  const double step = GENERATE(1.0, 2.0, 24.5, 41.67);
  std::vector<Ticks> durations;
  for (int i = 0; i < 2000; ++i) {
    const auto reading = [&](double time) { return static_cast<Ticks>(std::floor(time / step) * step); };
    const double start = 1000 + 37.3 * i;
    durations.push_back(reading(start + 60 + i % 500 + (i % 50 == 0 ? 9000 : 0)) - reading(start));
  }
  CHECK(step_of(durations) == Approx(step).epsilon(0.02));
}

TEST_CASE("a cache's size is that of one instance, with who shares it") {
  const std::string machine = "pack:1 l3:2(size=16MiB) l2:2(size=1MiB) l1d:1(size=48KiB) core:1 pu:2";
  const std::array allowed = {0, 1, 2, 3, 4, 5};
  const Cpu cpu = choose_cpu(allowed, 1, machine);
  REQUIRE(cpu.caches.size() == 3);
  CHECK(cpu.caches[0].bytes == 48 * KiB);
  CHECK(cpu.caches[2].name == "L3");
  CHECK(cpu.caches[2].bytes == 16 * MiB);
  CHECK(cpu.caches[2].shared_by == "0-3");
  CHECK(choose_cpu(allowed, {}, machine).id == 5);
  CHECK_THROWS_WITH(choose_cpu(allowed, 7, machine), Says("CPU 7 is not available"));
}

TEST_CASE("a machine that declares no caches gets no guess") {
  CHECK(choose_cpu(std::array{0}, {}, "core:1 pu:1").caches.empty());
}

TEST_CASE("available memory respects the control groups above the process") {
  const TemporaryFolder root;
  write_file(root / "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  CHECK(available_memory_bytes(root.path()) == 8000 * KiB);
  write_file(root / "proc/self/cgroup", "0::/jobs/ours\n");
  write_file(root / "sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  write_file(root / "sys/fs/cgroup/jobs/memory.max", "5000\n");
  write_file(root / "sys/fs/cgroup/jobs/memory.current", "3000\n");
  write_file(root / "sys/fs/cgroup/jobs/memory.stat", "anon 2000\ninactive_file 1000\n");
  CHECK(available_memory_bytes(root.path()) == 3000);
}

TEST_CASE("small pages are small, and huge pages that are refused are flagged") {
  CHECK(huge_bytes_at(Mapping(8 * MiB).data()) == 0);
  if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0) return;
  Instance chase("pointer-chase", {{"size", 2 * MiB}, {"page_size", "huge"}});
  chase.run();
  prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
  CHECK(chase.host.flags.contains("no-huge-pages"));
}

TEST_CASE("the meter adds up segments by phase, and notices misuse") {
  const Declaration declaration{.phases = {"write", "read"}, .figures = {{"extents", ""}}};
  detail::Ledger ledger(declaration, 2);
  ledger.clear();
  Meter meter(ledger);
  meter.phase("read");
  for (const std::uint64_t operations : {3U, 4U}) {
    meter.start();
    meter.stop(operations);
  }
  meter.report("extents", 5);
  CHECK(ledger.tallies[0].segments == 0);
  CHECK(ledger.tallies[1].operations == 7);
  CHECK(meter.elapsed_ns() == static_cast<double>(ledger.tallies[1].ticks) / 2);
  CHECK(std::isnan(ledger.figures[0]));
  CHECK(ledger.figures[1] == 5);
  CHECK(!ledger.misused);
  CHECK_THROWS_WITH(meter.phase("erase"), Says("no phase 'erase'"));
  meter.start();
  meter.interfere();
  CHECK(ledger.misused);
}

}  // namespace
}  // namespace rib::test
