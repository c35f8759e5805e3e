#include "machine/probe/search/last_cache.hpp"

#include <algorithm>
#include <cmath>

namespace rib::probe {

LastCache measure_last_cache(const std::function<Revisit(std::uint64_t bytes)>& revisit,
                             std::uint64_t most_bytes) {
  std::vector<LastCache::Point> curve;
  // Until two amounts in a row send most of the data to memory, since one alone may be the host's doing.
  int lost = 0;
  for (std::uint64_t bytes = least_trashed_bytes; lost < 2 && (curve.empty() || bytes <= most_bytes);
       bytes *= 2) {
    const Revisit times = revisit(bytes);
    curve.push_back({bytes, times.ns, times.ns / times.flushed_ns});
    lost = curve.back().from_memory > 2.0 / 3 ? lost + 1 : 0;
  }
  // More trashing cannot leave more in a cache, so a slow reading below a quicker one was disturbed.
  for (std::size_t i = curve.size() - 1; i-- > 0;) {
    curve[i].ns = std::min(curve[i].ns, curve[i + 1].ns);
    curve[i].from_memory = std::min(curve[i].from_memory, curve[i + 1].from_memory);
  }
  const auto above =
      std::ranges::find_if(curve, [](const LastCache::Point& one) { return one.from_memory > 0.5; });
  if (above == curve.end()) return {curve, curve.back().bytes, curve.back().bytes, 0};
  if (above == curve.begin()) return {curve, above->bytes, 0, above->bytes};
  const LastCache::Point& below = *(above - 1);
  const double way = (0.5 - below.from_memory) / (above->from_memory - below.from_memory);
  return {curve, below.bytes / 4 * static_cast<std::uint64_t>(4 * std::exp2(way)), below.bytes, above->bytes};
}

}  // namespace rib::probe
