#include "probe/search/tlbs.hpp"

#include <algorithm>

#include "probe/search/step.hpp"
#include "probe/search/walks.hpp"

namespace rib::probe {

std::size_t find_dtlb1_entries(Observer& observer, const CacheShape& l1d, std::size_t line_bytes) {
  // A line for each page: some cores miss whenever a line is read through another address than last time.
  return find_step(observer, {.walk = [&](std::size_t n) { return aliased_pages(observer, n, line_bytes); },
                              .least = 4,
                              .most = most_pages(l1d, line_bytes),
                              .places = "pages",
                              .curve = curve::data_pages});
}

std::size_t find_dtlb2_entries(Observer& observer, const CacheShape& l1d, std::size_t dtlb1_entries) {
  // Only words are small enough for thousands of pages. Cores that mind aliases then miss on every load
  // alike, which raises the curve without bending it.
  constexpr std::size_t word_bytes = sizeof(void*);
  return find_step(observer, {.walk = [&](std::size_t n) { return aliased_pages(observer, n, word_bytes); },
                              .least = 3 * dtlb1_entries,
                              .most = most_pages(l1d, word_bytes),
                              .places = "pages",
                              .curve = curve::dense_pages,
                              .has_one_step = true});
}

std::size_t find_itlb1_entries(Observer& observer, const CacheShape& l1i, std::size_t line_bytes) {
  // The branch predictor has capacities of the same magnitude. As many jumps in a few pages expose those.
  // And a front end may shift between speeds a quarter apart for no visible reason, so the step must be high.
  const Family once = {
      .walk = [&](std::size_t n) { return jump_pages(observer, n); },
      .least = 8,
      .most = most_pages(l1i, line_bytes),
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
  return entries;
}

}  // namespace rib::probe
