#include "tests/simulator/truth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/probe/search/front_end.hpp"
#include "machine/probe/search/prefetcher.hpp"
#include "tests/simulator/simulated_machine.hpp"

namespace rib::test {
namespace {

double real(std::size_t count) { return static_cast<double>(count); }

bool has_sharp_knee(const Design& design, const std::string& quantity) {
  const std::map<std::string, const Level*> tlbs = {
      {"dtlb1_entries", &design.dtlb1}, {"dtlb2_entries", &design.dtlb2}, {"itlb1_entries", &design.itlb1}};
  return tlbs.contains(quantity) && tlbs.at(quantity)->misses.empty() &&
         tlbs.at(quantity)->index != Level::Index::scrambled;
}

bool is_right(const probe::Property& finding, double truth) {
  if (finding.unit == "bytes/cycle") {
    constexpr double tolerance = 0.03;
    return finding.is_range ? finding.low <= (1 + tolerance) * truth && finding.high >= truth
                            : std::abs(*finding.measured / truth - 1) <= tolerance;
  }
  if (!finding.is_range) return finding.measured == truth;
  return finding.low <= truth && truth <= finding.high && finding.high <= 2 * *finding.low &&
         finding.low <= finding.measured && finding.measured <= finding.high;
}

}  // namespace

Truths geometry_of(const Design& design) {
  const std::size_t line = design.line_bytes;
  return {{"line_size", real(line)},
          {"l1d_size", real(design.l1d.entries * line)},
          {"l1d_ways", real(design.l1d.ways)},
          {"l1i_size", real(design.l1i.entries * line)},
          {"l1i_ways", real(design.l1i.ways)},
          {"l2_size", real(design.l2.entries * line)},
          {"l2_ways", real(design.l2.ways)},
          {"dtlb1_entries", real(design.dtlb1.entries)},
          {"dtlb2_entries", real(design.dtlb2.entries)},
          {"itlb1_entries", real(design.itlb1.entries)}};
}

Truths front_end_of(const Design& design) {
  const FrontEndDesign& front = design.front_end;
  return {{"btb_entries", real(front.btb_entries)},
          {"branch_pattern", front.half_learnt_period},
          {"itlb2_entries", real(design.itlb2.entries > 0 ? design.itlb2.entries : design.dtlb2.entries)},
          {"rob_entries", real(front.rob_entries)},
          {"l1i_fetch_bandwidth", front.l1i_bytes_a_cycle},
          {"l2_fetch_bandwidth", front.l2_bytes_a_cycle},
          {"l3_fetch_bandwidth", front.l3_bytes_a_cycle},
          {"memory_fetch_bandwidth", front.memory_bytes_a_cycle}};
}

Score score(const Design& design, const Truths& truths, const probe::Result& result) {
  Score score;
  for (const auto& [quantity, truth] : truths) {
    const probe::Property& finding = *result.find(quantity);
    if (!finding.measured) {
      (finding.reason.empty() ? score.wrong : score.undetermined).push_back(quantity + ": " + finding.reason);
      continue;
    }
    const std::string text = fmt::format("{}: {:.6g} ({:.6g} to {:.6g}) for {:.6g}", quantity,
                                         *finding.measured, finding.low.value(), finding.high.value(), truth);
    if (!is_right(finding, truth) || !finding.reason.empty()) {
      score.wrong.push_back(text);
      continue;
    }
    ++(finding.is_range ? score.ranges : score.exact);
    if (finding.is_range && has_sharp_knee(design, quantity)) score.needless_ranges.push_back(text);
  }
  return score;
}

Score score_of_prefetcher(const Design& design, std::uint64_t seed) {
  SimulatedMachine machine(design, seed);
  probe::Observer observer(machine, probe::default_budget_ns, seed);
  // In a probe the geometry comes first, and has shown the observer how a quiet core runs.
  while (observer.elapsed_ns() < 1.5e9) {
    try {
      observer.quietly([&] { return machine.revisit(1 << 20).ns; });
    } catch (const probe::FalseCalm&) {
      observer.forget();
    }
  }
  observer.allow(probe::prefetcher_budget_ns);
  probe::Result result{.findings = {{"line_size", "bytes", real(design.line_bytes)}}};
  probe::add_prefetcher(result, observer);

  const Prefetcher& unit = design.prefetcher;
  const std::size_t line = design.line_bytes;
  // Within a page, a stride must leave room for a load after the training.
  const std::size_t room = (design.page_bytes - line) / unit.training_loads / line * line;
  const std::size_t learnt = unit.crosses_pages ? unit.stride_bytes : std::min(unit.stride_bytes, room);
  const Truths truths = {
      {"prefetch_stride",
       real(std::max({learnt, unit.streams > 0 ? 2 * line : 0, unit.fetches_next_line ? line : 0}))},
      {"prefetch_streams", real(std::max<std::size_t>(unit.streams, learnt > 0 ? 1 : 0))}};
  Score score;
  for (const auto& [quantity, truth] : truths) {
    const probe::Property& finding = *result.find(quantity);
    if (!finding.measured) {
      (finding.reason.empty() ? score.wrong : score.undetermined)
          .push_back(fmt::format("{} of {}: {}", quantity, truth, finding.reason));
    } else if (finding.low <= truth && truth <= finding.high) {
      ++(finding.is_range ? score.ranges : score.exact);
    } else {
      score.wrong.push_back(
          fmt::format("{}: {} to {} for {}", quantity, finding.low.value(), finding.high.value(), truth));
    }
  }
  return score;
}

probe::Result probe_of(const Design& design, std::uint64_t seed, double budget_ns) {
  SimulatedMachine machine(design, seed);
  probe::Observer observer(machine, budget_ns, seed);
  return probe::detect(observer);
}

probe::Result probe_with_front_end(const Design& design, std::uint64_t seed) {
  SimulatedMachine machine(design, seed);
  probe::Observer observer(machine, probe::default_budget_ns, seed);
  probe::Result result = probe::detect(observer);
  observer.allow(probe::front_end_budget_ns);
  probe::add_front_end(result, observer);
  return result;
}

}  // namespace rib::test
