// The disturbances that no setting shows, and that are measured instead.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <rib/keep.hpp>

#include "base/quantile.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "machine/doctor/doctor.hpp"
#include "platform/chain.hpp"
#include "platform/mapping.hpp"
#include "platform/timer.hpp"

namespace rib::doctor {

Jitter measure_jitter(double ticks_per_ns) {
  constexpr double watched_ns = 500e6;
  constexpr double least_gap_ns = 2000;  // far above a turn of the loop, and about the shortest interrupt
  // Filled beforehand, since a page fault would be a gap of our own making.
  std::vector<double> gaps_ns(static_cast<std::size_t>(watched_ns / least_gap_ns) + 1, 1);
  std::size_t gaps = 0;
  const Ticks start = tick();
  Ticks last = start;
  while (static_cast<double>(last - start) < watched_ns * ticks_per_ns) {
    const Ticks now = tick();
    const double gap_ns = static_cast<double>(now - last) / ticks_per_ns;
    if (gap_ns > least_gap_ns) gaps_ns.at(gaps++) = gap_ns;
    last = now;
  }
  gaps_ns.resize(gaps);
  return {static_cast<double>(last - start) / ticks_per_ns, gaps_ns};
}

Diagnosis judge(const Jitter& jitter) {
  const std::vector<double>& gaps = jitter.gaps_ns;
  if (gaps.empty())
    return {"jitter", Diagnosis::Status::ok, "no interruption in " + format_ns(jitter.watched_ns)};
  const double lost = std::accumulate(gaps.begin(), gaps.end(), 0.0) / jitter.watched_ns;
  const double longest_ns = std::ranges::max(gaps);
  const std::string found = fmt::format(
      "{:.0f} interruptions a second take {:.2f}% of the time; the longest, {}",
      1e9 * static_cast<double>(gaps.size()) / jitter.watched_ns, 100 * lost, format_ns(longest_ns));
  if (lost < 0.01 && longest_ns < 1e6) return {"jitter", Diagnosis::Status::ok, found};
  return {
      "jitter", Diagnosis::Status::warning, found,
      "Stop other programs, isolate the CPU, or measure with --realtime; short samples escape most of it"};
}

std::vector<Reload> measure_decay(std::size_t chain_bytes, double ticks_per_ns) {
  constexpr std::size_t line_bytes = 64;
  constexpr int rounds = 11;
  const std::size_t lines = chain_bytes / line_bytes;
  const Mapping memory(chain_bytes);
  const void* const first =
      link_ring(memory.data(), chain_offsets(lines, lines, line_bytes, Pattern::random, 1));
  std::vector<Reload> decay = {{0}, {1e5}, {1e6}, {10e6}, {30e6}};
  std::vector<std::vector<double>> loads_ns(decay.size());
  for (int round = 0; round < rounds; ++round) {  // the waits take turns, so that drift falls on all alike
    for (std::size_t i = 0; i < decay.size(); ++i) {
      keep(chase(first, 4 * lines));
      spin_for(static_cast<Ticks>(decay[i].wait_ns * ticks_per_ns));
      const Ticks start = tick();
      keep(chase(first, lines));
      loads_ns[i].push_back(static_cast<double>(tick() - start) / ticks_per_ns / static_cast<double>(lines));
    }
  }
  for (std::size_t i = 0; i < decay.size(); ++i) decay[i].load_ns = median(loads_ns[i]);
  return decay;
}

Diagnosis judge(std::span<const Reload> decay) {
  const double warm_ns = decay.front().load_ns;
  std::vector<std::string> parts = {fmt::format("a load takes {} warm", format_ns(warm_ns))};
  for (const Reload& reload : decay.subspan(1))
    parts.push_back(fmt::format("{} after {}", format_ns(reload.load_ns), format_ns(reload.wait_ns)));
  const auto cold =
      std::ranges::find_if(decay, [&](const Reload& one) { return one.load_ns > 1.5 * warm_ns; });
  if (cold == decay.end()) return {"idle-cache", Diagnosis::Status::ok, join(parts, ", ")};
  return {"idle-cache", Diagnosis::Status::warning, join(parts, ", "),
          fmt::format("Something else empties this core's caches within {}. Keep interference shorter, read "
                      "slowdowns beside the idle control, or use a core that nothing shares",
                      format_ns(cold->wait_ns))};
}

}  // namespace rib::doctor
