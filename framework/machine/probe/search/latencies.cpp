#include "machine/probe/search/latencies.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "machine/probe/search/tlbs.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

/// Reloads one line in each of a few pages: no prefetcher can guess them, and any TLB holds them.
Latency reload_latency(Observer& observer, std::size_t line_bytes, std::size_t read_pages, bool flush) {
  constexpr std::size_t places = 16;
  const std::size_t page = observer.page_bytes();
  const std::size_t pool_pages = read_pages + 16 * places;
  observer.machine().reserve(pool_pages * page);
  const auto sample_cycles = [&] {
    std::vector<std::size_t> pages = shuffled(observer, pool_pages);
    std::vector<std::size_t> offsets(pages.end() - places, pages.end());
    pages.resize(read_pages);
    // Away from the first line, which is read to refill the TLB.
    const std::size_t lines = page / line_bytes / 2;
    for (std::size_t& offset : offsets) offset = offset * page + (lines + draw(observer, lines)) * line_bytes;
    return observer.quietly([&] {
      return observer.machine()
          .ns_per_load({offsets, pages, line_bytes, flush, /*warm_translations=*/true})
          .front();
    });
  };
  return summarise([&] {
    // One reload lasts only a few steps of a coarse timer. The middle of several, averaged, is finer.
    std::array<double, 8> cycles{};
    std::ranges::generate(cycles, sample_cycles);
    std::ranges::sort(cycles);
    return std::accumulate(cycles.begin() + 2, cycles.end() - 2, 0.0) / 4;
  });
}

}  // namespace

Latency summarise(const std::function<double()>& sample_cycles) {
  std::vector<double> cycles(31);
  std::ranges::generate(cycles, sample_cycles);
  const Latency latency{median(cycles), quantile(cycles, 0.25), quantile(cycles, 0.75)};
  if (latency.high_cycles - latency.low_cycles > 0.3 * latency.cycles || latency.cycles <= 0) {
    throw Inconclusive("the times scatter too widely");
  }
  return latency;
}

Latency measure_l1d_latency(Observer& observer, const CacheShape& l1d) {
  return summarise(
      [&] { return observer.cycles(strided(observer, Walk::Kind::loads, 16, l1d.way_bytes / 16), 3); });
}

Latency measure_l2_latency(Observer& observer, const CacheShape& l1d, std::size_t dtlb1_entries) {
  const std::size_t page = observer.page_bytes();
  const std::size_t reach_bytes = dtlb1_entries * 3 / 4 * page;
  if (reach_bytes < 2 * l1d.bytes()) throw Hopeless("the first DTLB cannot cover a walk that misses the L1d");
  // Enough sets that one load does not wait for the previous line to be installed; no adjacent lines.
  const std::size_t stride = l1d.way_bytes / 16;
  const auto typical_cycles = [&](std::size_t times_l1d) {
    const std::size_t count = std::min(times_l1d * l1d.bytes(), reach_bytes) / stride;
    const std::size_t start = draw(observer, 16 * l1d.bytes() / page) * page;
    return observer.cycles(strided(observer, Walk::Kind::loads, count, stride, start), 3);
  };
  // Both miss the L1d. The longer may overfill a colour of a small L2, which can only add to its time.
  return summarise([&] { return std::min(typical_cycles(3), typical_cycles(4)); });
}

Latency measure_latency_beyond(Observer& observer, const CacheShape& l2, std::size_t line_bytes) {
  return reload_latency(observer, line_bytes, 5 * l2.bytes() / 2 / observer.page_bytes(), /*flush=*/false);
}

Latency measure_memory_latency(Observer& observer, std::size_t line_bytes) {
  return reload_latency(observer, line_bytes, 0, /*flush=*/true);
}

Latency measure_tlb_miss(Observer& observer, const CacheShape& l1d, const Capacity& entries,
                         std::size_t slot_bytes) {
  const std::size_t beyond = std::min(entries.far_beyond(), most_pages(l1d, slot_bytes));
  if (4 * beyond < 5 * entries.high) throw Hopeless("the L1d cannot hold a walk that always misses this TLB");
  return summarise([&] {
    const std::array walks = {aliased_pages(observer, entries.low * 3 / 4, slot_bytes),
                              aliased_pages(observer, beyond, slot_bytes)};
    const std::vector<double> cycles = observer.cycles(walks, 1);
    return cycles[1] - cycles[0];
  });
}

}  // namespace rib::probe
