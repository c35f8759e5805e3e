#include "probe/search/tlbs.hpp"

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
                              .curve = curve::dense_pages});
}

std::size_t find_itlb1_entries(Observer& observer, const CacheShape& l1i, std::size_t line_bytes) {
  // The branch predictor has capacities of the same magnitude. As many jumps in a few pages expose those.
  return find_step(
      observer,
      {.walk = [&](std::size_t n) { return jump_pages(observer, n); },
       .least = 8,
       .most = most_pages(l1i, line_bytes),
       .places = "pages of code",
       .curve = curve::code_pages,
       .control = [&](std::size_t n) { return strided(observer, Walk::Kind::jumps, n, Walk::block_bytes); }});
}

}  // namespace rib::probe
