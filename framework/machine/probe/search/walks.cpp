#include "machine/probe/search/walks.hpp"

#include <algorithm>
#include <numeric>

namespace rib::probe {

std::vector<std::size_t> shuffled(Observer& observer, std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, observer.random());
  return numbers;
}

std::size_t draw(Observer& observer, std::size_t count) {
  return std::uniform_int_distribution<std::size_t>(0, count - 1)(observer.random());
}

Walk strided(Observer& observer, Walk::Kind kind, std::size_t count, std::size_t stride, std::size_t start) {
  Walk walk{kind, shuffled(observer, count)};
  for (std::size_t& offset : walk.offsets) offset = start + offset * stride;
  return walk;
}

Walk aliased_pages(Observer& observer, std::size_t count, std::size_t slot_bytes) {
  const std::size_t page = observer.page_bytes();
  Walk walk{Walk::Kind::aliased_loads, shuffled(observer, count), slot_bytes};
  for (std::size_t& offset : walk.offsets) offset = offset * page + offset * slot_bytes % page;
  return walk;
}

Walk jump_pages(Observer& observer, std::size_t count) {
  const std::size_t page = observer.page_bytes();
  Walk walk{Walk::Kind::jumps, shuffled(observer, count)};
  for (std::size_t i = 0; i < count; ++i) {
    walk.offsets[i] = walk.offsets[i] * page + i * Walk::block_bytes % page;
  }
  return walk;
}

Walk block_pages(Observer& observer, std::size_t count, std::size_t line_bytes, std::size_t first_page) {
  const std::size_t page_bytes = observer.page_bytes();
  const std::size_t lines = page_bytes / line_bytes;
  Walk walk{Walk::Kind::fenced_jumps, shuffled(observer, count)};
  for (std::size_t& page : walk.offsets)
    page = (first_page + page) * page_bytes + (page + page / lines) % lines * line_bytes;
  return walk;
}

Walk jump_row(std::size_t count, std::size_t stride) {
  Walk walk{Walk::Kind::jumps, std::vector<std::size_t>(count)};
  for (std::size_t i = 0; i < count; ++i) walk.offsets[i] = i * stride;
  return walk;
}

Walk all_lines(Observer& observer, std::size_t bytes, std::size_t line_bytes) {
  // Within the reach of any second-level TLB, and more regions than a prefetcher tracks.
  constexpr std::size_t pages_at_a_time = 256;
  const std::size_t group_bytes = pages_at_a_time * observer.page_bytes();
  Walk walk;
  walk.offsets.reserve(bytes / line_bytes);
  // Even lines, then odd ones: a prefetched neighbour is not used until half of the walk has gone by.
  for (const std::size_t first : {std::size_t{0}, line_bytes}) {
    for (std::size_t group = 0; group < bytes; group += group_bytes) {
      const auto start = static_cast<std::ptrdiff_t>(walk.offsets.size());
      const std::size_t end = std::min(bytes, group + group_bytes);
      for (std::size_t at = group + first; at < end; at += 2 * line_bytes) walk.offsets.push_back(at);
      std::shuffle(walk.offsets.begin() + start, walk.offsets.end(), observer.random());
    }
  }
  return walk;
}

}  // namespace rib::probe
