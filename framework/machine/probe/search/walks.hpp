#pragma once

// The patterns of access. All but a row are shuffled anew, since prefetchers follow any regular order.

#include <cstddef>
#include <vector>

#include "machine/probe/search/machine.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// The numbers below `count`, in random order.
std::vector<std::size_t> shuffled(Observer& observer, std::size_t count);
/// A number below `count`.
std::size_t draw(Observer& observer, std::size_t count);

/// `count` places that lie `stride` bytes apart.
Walk strided(Observer& observer, Walk::Kind kind, std::size_t count, std::size_t stride,
             std::size_t start = 0);
/// One load in each of `count` pages, whose data is a row of slots without gaps.
Walk aliased_pages(Observer& observer, std::size_t count, std::size_t slot_bytes);
/// One jump in each of `count` pages, spread evenly over the sets of the L1i.
Walk jump_pages(Observer& observer, std::size_t count);
/// One fenced block in each of `count` pages, spread evenly even over ways that are larger than a page.
Walk block_pages(Observer& observer, std::size_t count, std::size_t line_bytes, std::size_t first_page = 0);
/// `count` predicted jumps, each to the next one `stride` bytes on. Any prefetcher follows them.
Walk jump_row(std::size_t count, std::size_t stride);
/// Every line of `bytes`, with so few pages in use at a time that page walks hardly add to the time.
Walk all_lines(Observer& observer, std::size_t bytes, std::size_t line_bytes);

}  // namespace rib::probe
