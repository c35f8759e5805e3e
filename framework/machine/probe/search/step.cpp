#include "machine/probe/search/step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "machine/probe/search/knee.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t scan_windows = 3;
constexpr std::size_t proof_windows = 9;
// From one capacity to the next: worth a closer look.
constexpr double suspicious_ratio = 1.03;

enum class Verdict { no_step, blurred, sharp };

struct Examination {
  Verdict verdict;
  double next_cycles;  ///< at the next capacity, and surer than the scan's
};

double scan(Observer& observer, const Family& family, std::size_t count) {
  const double cycles = observer.cycles(family.walk(count), scan_windows);
  if (!family.curve.empty()) observer.record(family.curve, count, cycles);
  return cycles;
}

Examination examine(Observer& observer, const Family& family, std::size_t count, double all_miss_cycles) {
  // One entry more is enough to overflow a small structure measurably; a large one needs a share.
  const std::size_t nudge = std::max<std::size_t>(count / 64, 1);
  const std::size_t next_count = next_capacity(count);
  const std::size_t far_count = std::clamp(count + count / 2, next_count, family.most);
  enum Place : std::size_t { before, at, after, further, next, far, control_at, control_next };
  const std::array counts = {count - nudge, count, count + nudge, count + 2 * nudge, next_count, far_count};
  std::vector<Walk> walks;
  walks.reserve(counts.size() + 2);
  for (const std::size_t each : counts) walks.push_back(family.walk(each));
  if (family.control) {
    walks.push_back(family.control(count));
    walks.push_back(family.control(next_count));
  }
  const std::vector<double> cycles = observer.cycles(walks, proof_windows);
  for (std::size_t i = 0; i < counts.size() && !family.curve.empty(); ++i) {
    observer.record(family.curve, counts[i], cycles[i]);
  }

  const Examination no_step{Verdict::no_step, cycles[next]};
  const double step = cycles[next] - cycles[at];
  if (cycles[next] < suspicious_ratio * cycles[at] || cycles[far] < family.least_ratio * cycles[at])
    return no_step;
  if (family.control && cycles[control_next] - cycles[control_at] > step / 2) return no_step;
  // Were `count` the capacity, the places beyond it would miss in every round, under any replacement policy.
  const double beyond_share = static_cast<double>(next_count - count) / static_cast<double>(next_count);
  if (family.has_one_step && step < beyond_share * (all_miss_cycles - cycles[at])) return no_step;
  // A neighbour makes a structure that is just full miss a little. That is the foot of a step, not its edge.
  // From a true edge the time climbs most steeply at once, under any replacement policy.
  const double rise = cycles[after] - cycles[at];
  const double least_rise =
      (cycles[far] - cycles[at]) * static_cast<double>(nudge) / static_cast<double>(far_count - count);
  const bool only_foot = rise < least_rise || cycles[further] - cycles[after] > 3 * rise;
  const bool sharp = is_corner(cycles[before], cycles[at], cycles[after]) && !only_foot;
  return {sharp ? Verdict::sharp : Verdict::blurred, cycles[next]};
}

/// A disturbed sample can carry the scan past a step, and the next step is then some other structure's.
void require_first_step(Observer& observer, const Family& family, std::size_t count, double all_miss_cycles) {
  std::vector<Walk> walks = {family.walk(family.least), family.walk(count)};
  if (family.control) {
    walks.push_back(family.control(family.least));
    walks.push_back(family.control(count));
  }
  const std::vector<double> cycles = observer.cycles(walks, proof_windows);
  const double explained = family.control ? std::max(cycles[3] - cycles[2], 0.0) : 0;
  // In a large TLB, the few entries that others hold already cost more than the ratio allows.
  const double most_cycles =
      family.has_one_step ? std::lerp(cycles[0], all_miss_cycles, 0.25) : family.least_ratio * cycles[0];
  if (cycles[1] - explained >= most_cycles) {
    throw Inconclusive(fmt::format("the step at {} {} is not the first", count, family.places));
  }
}

}  // namespace

std::size_t next_capacity(std::size_t count) {
  const std::size_t spacing = std::max<std::size_t>(std::bit_floor(count) / 8, 1);
  return (count / spacing + 1) * spacing;
}

bool is_corner(double before_cycles, double at_cycles, double after_cycles) {
  const double rise = after_cycles - at_cycles;
  return rise > 0.01 * at_cycles && rise > 4 * std::abs(at_cycles - before_cycles);
}

std::size_t find_step(Observer& observer, const Family& family) {
  std::size_t count = next_capacity(family.least - 1);
  double cycles = scan(observer, family, count);
  const double all_miss_cycles = family.has_one_step ? scan(observer, family, family.most) : 0;
  for (std::size_t next = next_capacity(count); next <= family.most; next = next_capacity(count)) {
    double next_cycles = scan(observer, family, next);
    if (next_cycles > suspicious_ratio * cycles) {
      const auto [verdict, examined_cycles] = examine(observer, family, count, all_miss_cycles);
      next_cycles = examined_cycles;
      if (verdict == Verdict::sharp) {
        require_first_step(observer, family, count, all_miss_cycles);
        return count;
      }
      if (verdict == Verdict::blurred) {
        throw Inconclusive(fmt::format("the step near {} {} is not sharp", count, family.places));
      }
    }
    count = next;
    cycles = next_cycles;
  }
  throw Inconclusive(fmt::format("the time has no step up to {} {}", count, family.places));
}

void require_square_knee(Observer& observer, const Family& family, std::size_t count) {
  const std::array walks = {family.walk(count * 3 / 4), family.walk(count), family.walk(next_capacity(count)),
                            family.walk(std::min(2 * count, family.most))};
  const std::vector<double> cycles = observer.cycles(walks, proof_windows);
  const double miss_cycles = cycles[3] - cycles[1];
  const double foot = (cycles[1] - cycles[0]) / miss_cycles;
  const double edge = (cycles[2] - cycles[1]) / miss_cycles;
  if (miss_cycles <= 0 || edge < least_edge_share(count)) {
    throw Inconclusive(fmt::format("the time rises only slowly from {} {}", count, family.places));
  }
  // A miss that costs about a cycle, as one under predicted jumps does, cannot be measured as finely.
  const double most_foot = family.control ? edge / 8 : std::min(negligible_share, edge / 20);
  if (foot >= most_foot) {
    throw Inconclusive(fmt::format("the time already rises before {} {}", count, family.places));
  }
}

}  // namespace rib::probe
