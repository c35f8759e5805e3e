#include "machine/probe/search/tlbs.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "machine/probe/search/knee.hpp"
#include "machine/probe/search/step.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t least_itlb1_pages = 16;
constexpr std::size_t most_itlb1_pages = 1024;
constexpr std::size_t most_itlb2_pages = 12'288;

/// Exact if the family has a sharp step with nothing missing before it, and otherwise a range.
Capacity find_dtlb(Observer& observer, const Family& family) {
  try {
    const std::size_t entries = find_step(observer, family);
    require_square_knee(observer, family, entries);
    return Capacity::exactly(entries);
  } catch (const Inconclusive&) {
    const auto cycles = [&](std::size_t count) {
      const double time = observer.cycles(family.walk(count), 3);
      observer.record(family.curve, count, time);
      return time;
    };
    const double hit_cycles = cycles(family.least);
    double rise_cycles = (family.least_ratio - 1) * hit_cycles;
    if (family.has_one_step) rise_cycles = std::max(rise_cycles, (cycles(family.most) - hit_cycles) / 4);
    return Knee({cycles, family.least, family.most, rise_cycles, family.places}).range();
  }
}

std::size_t itlb1_by_predicted_jumps(Observer& observer, std::size_t l1i_bytes, std::size_t line_bytes) {
  // The branch predictor has capacities of the same magnitude. As many jumps in a few pages expose those.
  // And a front end may shift between speeds a quarter apart for no visible reason, so the step must be high.
  const Family once = {
      .walk = [&](std::size_t n) { return jump_pages(observer, n); },
      .least = 8,
      .most = l1i_bytes / line_bytes * 7 / 8,
      .places = "pages of code",
      .curve = curve::code_pages,
      .control = [&](std::size_t n) { return strided(observer, Walk::Kind::jumps, n, Walk::block_bytes); },
      .least_ratio = 1.4};
  const std::size_t entries = find_step(observer, once);

  // With two jumps in each page, a step that counts jumps moves, and one that counts pages stays.
  const Family twice = {.walk =
                            [&](std::size_t n) {
                              Walk walk = once.walk(n);
                              for (std::size_t i = 0; i < n; ++i) {
                                walk.offsets.push_back(walk.offsets[i] + Walk::block_bytes / 2);
                              }
                              return walk;
                            },
                        .least = entries,
                        .most = std::min(2 * entries, once.most),
                        .places = "pages of code visited twice"};
  if (find_step(observer, twice) != entries) throw Inconclusive("the step moves with the number of jumps");
  require_square_knee(observer, once, entries);
  return entries;
}

/// What a fenced block costs more in a page of its own than beside the others. Both walks have as many lines
/// and branches, so the L1i and the predictors cancel.
double page_cycles(Observer& observer, std::size_t count, std::size_t line_bytes) {
  double apart = std::numeric_limits<double>::infinity();
  double together = apart;
  // Near the capacity, the time depends on the order, and on which sets of the ITLB are the fullest.
  for (int order = 0; order < 3; ++order) {
    const std::array walks = {block_pages(observer, count, line_bytes, order == 0 ? 0 : draw(observer, 32)),
                              strided(observer, Walk::Kind::fenced_jumps, count, line_bytes)};
    const std::vector<double> cycles = observer.cycles(walks, 1);
    apart = std::min(apart, cycles[0]);
    together = std::min(together, cycles[1]);
  }
  observer.record(curve::block_pages, count, apart - together);
  return apart - together;
}

/// The first rise that is a twelfth of a block's whole time.
Series block_series(Observer& observer, std::size_t least, std::size_t most, std::size_t line_bytes) {
  return {.cycles = [&observer, line_bytes](std::size_t n) { return page_cycles(observer, n, line_bytes); },
          .least = least,
          .most = most,
          .rise_cycles = observer.cycles(block_pages(observer, least, line_bytes), 3) / 12,
          .places = "pages of code"};
}

Capacity itlb1_by_fenced_blocks(Observer& observer, std::size_t line_bytes) {
  const Series series = block_series(observer, least_itlb1_pages, most_itlb1_pages, line_bytes);
  const Knee knee(series);
  // That cost may hide the first ITLB's misses, and the knee is then the second's.
  if (knee.hit_cycles() > series.rise_cycles / 3) {
    throw Inconclusive("a jump to another page is slow however few the pages are");
  }
  return knee.capacity();
}

}  // namespace

Capacity find_dtlb1_entries(Observer& observer, const CacheShape& l1d, std::size_t line_bytes) {
  // A line for each page: some cores miss whenever a line is read through another address than last time.
  return find_dtlb(observer, {.walk = [&](std::size_t n) { return aliased_pages(observer, n, line_bytes); },
                              .least = 4,
                              .most = most_pages(l1d, line_bytes),
                              .places = "pages",
                              .curve = curve::data_pages});
}

Capacity find_dtlb2_entries(Observer& observer, const CacheShape& l1d, const Capacity& dtlb1) {
  // Only words are small enough for thousands of pages. Cores that mind aliases then miss on every load
  // alike, which raises the curve without bending it.
  constexpr std::size_t word_bytes = sizeof(void*);
  return find_dtlb(observer, {.walk = [&](std::size_t n) { return aliased_pages(observer, n, word_bytes); },
                              .least = dtlb1.far_beyond(),
                              .most = most_pages(l1d, word_bytes),
                              .places = "pages",
                              .curve = curve::dense_pages,
                              .has_one_step = true});
}

Capacity find_itlb1_entries(Observer& observer, std::size_t l1i_bytes, std::size_t line_bytes) {
  try {
    return Capacity::exactly(itlb1_by_predicted_jumps(observer, l1i_bytes, line_bytes));
  } catch (const Inconclusive& predicted) {
    try {
      return itlb1_by_fenced_blocks(observer, line_bytes);
    } catch (const Inconclusive& fenced) {
      throw Inconclusive(std::string(predicted.what()) + "; mispredicted, " + fenced.what());
    }
  }
}

Capacity find_itlb2_entries(Observer& observer, const Capacity& itlb1, std::size_t l2_bytes,
                            std::size_t line_bytes) {
  // Lines of scattered pages overfill some sets of the L2 well before the control's do.
  const std::size_t most = std::min(l2_bytes / line_bytes * 3 / 4, most_itlb2_pages);
  // Never exact: a second ITLB may begin to miss, and steeply, with a third of its entries unused.
  return Knee(block_series(observer, itlb1.far_beyond(), most, line_bytes)).firm_range();
}

}  // namespace rib::probe
