#include "machine/probe/search/first_level.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "machine/probe/search/step.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

constexpr std::size_t least_way_bytes = 1024;
constexpr std::size_t most_way_bytes = std::size_t{128} * 1024;
constexpr std::size_t most_lines_in_conflict = 72;
// Lines far apart, so that fetching one does not prefetch the next.
constexpr std::size_t places_in_a_way = 8;

/// How many places fit at each stride, measured once.
class Conflicts {
 public:
  Conflicts(Observer& observer, Walk::Kind kind)
      : observer_(observer),
        kind_(kind),
        // A different set in each attempt, in case a neighbour keeps using one.
        start_(draw(observer, observer.page_bytes() / Walk::block_bytes) * Walk::block_bytes) {}

  std::size_t fit(std::size_t stride) {
    if (!fits_.contains(stride)) {
      const std::size_t count = find_step(
          observer_, {.walk = [&](std::size_t n) { return strided(observer_, kind_, n, stride, start_); },
                      .least = std::max<std::size_t>(least_fit(stride), 2),
                      .most = most_lines_in_conflict,
                      .places = "conflicting lines"});
      fits_[stride] = count;
    }
    return fits_[stride];
  }

 private:
  [[nodiscard]] std::size_t least_fit(std::size_t stride) const {
    // Doubling the stride at most halves the number of sets in use.
    if (fits_.contains(stride / 2)) return fits_.at(stride / 2) / 2;
    return kind_ == Walk::Kind::loads ? 0 : least_l1i_bytes / stride;
  }

  Observer& observer_;
  Walk::Kind kind_;
  std::size_t start_;
  std::map<std::size_t, std::size_t> fits_;
};

/// A line that something else keeps in use takes a way from its set, and nothing adds one. So the set that
/// was counted may be a poor one, and no other may hold more.
void require_no_roomier_set(Observer& observer, Walk::Kind kind, const CacheShape& shape) {
  std::vector<Walk> walks = {strided(observer, kind, shape.ways - 1, shape.way_bytes)};
  for (std::size_t start = 0; start < shape.way_bytes; start += shape.way_bytes / places_in_a_way) {
    walks.push_back(strided(observer, kind, shape.ways + 1, shape.way_bytes, start));
  }
  const std::vector<double> cycles = observer.cycles(walks, 3);
  if (*std::min_element(cycles.begin() + 1, cycles.end()) < 1.03 * cycles[0]) {
    throw Inconclusive(fmt::format("one set holds {} lines, and another holds more", shape.ways));
  }
}

class Refuted : public Inconclusive {
 public:
  explicit Refuted(const CacheShape& suggested)
      : Inconclusive(fmt::format("conflicts suggest {} ways of {} B, but filling them shows no step there",
                                 suggested.ways, suggested.way_bytes)),
        shape(suggested) {}

  CacheShape shape;
};

void confirm_by_filling(Observer& observer, Walk::Kind kind, const CacheShape& shape) {
  const auto filling = [&](std::size_t ways) {
    return strided(observer, kind, ways * places_in_a_way, shape.way_bytes / places_in_a_way);
  };
  const std::array walks = {filling(shape.ways - 1), filling(shape.ways), filling(shape.ways + 1)};
  const std::vector<double> cycles = observer.cycles(walks, 9);
  if (!is_corner(cycles[0], cycles[1], cycles[2])) throw Refuted(shape);
}

}  // namespace

CacheShape find_first_level(Observer& observer, Walk::Kind kind) {
  Conflicts conflicts(observer, kind);
  // From the page size outwards: much longer strides would also conflict in the TLB.
  std::size_t stride = observer.page_bytes();
  for (std::size_t fit = conflicts.fit(stride); stride < most_way_bytes && conflicts.fit(2 * stride) < fit;) {
    stride *= 2;
    fit = conflicts.fit(stride);
  }
  while (stride > least_way_bytes && conflicts.fit(stride / 2) == conflicts.fit(stride)) stride /= 2;

  const CacheShape shape{conflicts.fit(stride), stride};
  if (conflicts.fit(stride / 2) != 2 * shape.ways || conflicts.fit(2 * stride) != shape.ways) {
    throw Inconclusive(fmt::format("{}, {} and {} lines fit at doubling strides, which suits no cache",
                                   conflicts.fit(stride / 2), shape.ways, conflicts.fit(2 * stride)));
  }
  confirm_by_filling(observer, kind, shape);
  require_no_roomier_set(observer, kind, shape);
  // Sets that keep a line too many now and then may all do so in the fastest samples, but hardly twice.
  if (kind != Walk::Kind::loads) confirm_by_filling(observer, kind, shape);
  return shape;
}

CacheShape find_l1i(Observer& observer, Ballot<CacheShape>& ballot) {
  const auto attempt = [&](Walk::Kind kind) {
    try {
      return find_first_level(observer, kind);
    } catch (const Refuted& refuted) {
      ballot.object_to(refuted.shape);
      throw;
    }
  };
  try {
    return attempt(Walk::Kind::fenced_jumps);
  } catch (const Inconclusive&) {
    return attempt(Walk::Kind::stalled_jumps);
  }
}

std::size_t find_line_bytes(Observer& observer, const CacheShape& l1d) {
  constexpr std::size_t word_bytes = sizeof(void*);
  // Too many for one set; half of them leave room to spare where the cache has enough ways for that.
  const std::size_t count = 2 * std::max(l1d.ways - 1, l1d.ways / 2 + 1);
  const auto shifted = [&](std::size_t words) {
    Walk walk = strided(observer, Walk::Kind::loads, count, l1d.way_bytes);
    for (std::size_t i = 0; i < count; i += 2) walk.offsets[i] += words * word_bytes;
    return walk;
  };
  const double hit_cycles = observer.cycles(strided(observer, Walk::Kind::loads, 2, l1d.way_bytes), 5);
  const auto hits = [&](double cycles) { return cycles < 1.1 * hit_cycles; };

  for (std::size_t words = 1; words * word_bytes < l1d.way_bytes / 2; words = next_capacity(words)) {
    if (!hits(observer.cycles(shifted(words), 3))) continue;
    const std::array walks = {shifted(words - 1), shifted(words), shifted(2 * words - 1)};
    const std::vector<double> cycles = observer.cycles(walks, 9);
    if (cycles[0] > 1.3 * hit_cycles && hits(cycles[1]) && hits(cycles[2])) return words * word_bytes;
    throw Inconclusive(
        fmt::format("a conflict fades near a shift of {} B, but not at once", words * word_bytes));
  }
  throw Inconclusive("no shift ends a conflict in the L1d");
}

}  // namespace rib::probe
