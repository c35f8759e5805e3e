#include "machine/probe/search/second_level.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <system_error>

#include "machine/probe/search/colour_count.hpp"
#include "machine/probe/search/step.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

using Pages = std::vector<std::size_t>;

constexpr std::size_t most_l2_bytes = std::size_t{32} << 20;
constexpr std::size_t most_ways = 48;
// With no more colours than this, finding them all is as quick as counting.
constexpr std::size_t few_colours = 8;

Pages joined(Pages first, const Pages& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Colour {
  std::size_t target = 0;
  Pages members;  ///< the fewest that evict the target
  /// Pages of other colours. They push the others out of the L1d, which may have more ways than the L2.
  Pages fillers;
};

class ColourSearch {
 public:
  ColourSearch(Observer& observer, const CacheShape& l1d, std::size_t line_bytes)
      : observer_(observer),
        line_bytes_(line_bytes),
        page_bytes_(observer.page_bytes()),
        // An L1d whose ways exceed a page has colours too, and random pages fill those unevenly.
        l1d_has_colours_(l1d.way_bytes > page_bytes_),
        filler_count_(std::max<std::size_t>((l1d_has_colours_ ? 4 : 2) * l1d.bytes() / page_bytes_, 2)) {}

  CacheShape run() {
    calibrate();
    const std::size_t colours = count_colours();
    const CacheShape shape{agreed_ways(), colours * page_bytes_};
    // Random pages begin to evict at about the capacity, which is a second and independent estimate.
    const std::size_t pages = shape.ways * colours;
    if (2 * pages < rough_pages_ || pages > 2 * rough_pages_) {
      throw Inconclusive(
          fmt::format("colours suggest {} pages, but it takes about {} to evict one", pages, rough_pages_));
    }
    confirm_ways(shape.ways);
    return shape;
  }

 private:
  /// Lines for timing: few and scattered, or a prefetcher would fetch the rest after the first misses.
  Pages lines_of(std::size_t page) {
    Pages offsets = shuffled(observer_, page_bytes_ / line_bytes_);
    offsets.erase(offsets.begin() + std::min<std::ptrdiff_t>(std::ssize(offsets) / 2, 16), offsets.end());
    for (std::size_t& offset : offsets) offset = page * page_bytes_ + offset * line_bytes_;
    return offsets;
  }

  /// For each target, the cycles of a load from it after `pages` have been read.
  std::vector<double> reload_cycles(std::span<const std::size_t> targets, const Pages& pages) {
    Pages offsets;
    for (const std::size_t target : targets) offsets = joined(std::move(offsets), lines_of(target));
    std::vector<double> times;
    const double cycles_a_ns = observer_.quietly([&] {
      times = observer_.machine().ns_per_load(
          {.offsets = offsets, .read_pages = pages, .line_bytes = line_bytes_, .chains = targets.size()});
      return 1.0;
    });
    for (double& time : times) time *= cycles_a_ns;
    return times;
  }

  double reload_cycles(std::size_t target, const Pages& pages) {
    return reload_cycles({&target, 1}, pages).front();
  }

  /// The targets that missed in one reload. So few share a reload that they hardly ever evict each other.
  Pages missing(std::span<const std::size_t> targets, const Pages& pages) {
    const std::size_t batch_size = std::clamp<std::size_t>(rough_pages_ / 8, 1, 16);
    Pages missed;
    for (std::size_t at = 0; at < targets.size(); at += batch_size) {
      const auto batch = targets.subspan(at, std::min(batch_size, targets.size() - at));
      const std::vector<double> cycles = reload_cycles(batch, pages);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        if (cycles[i] >= threshold_cycles_) missed.push_back(batch[i]);
      }
    }
    return missed;
  }

  /// Noise evicts lines, but never keeps them: one hit settles the matter, and misses must repeat.
  bool evicts(const Pages& pages, std::size_t target) {
    for (int sample = 0; sample < 3; ++sample) {
      if (reload_cycles(target, pages) < threshold_cycles_) return false;
    }
    return true;
  }

  Pages random_pages(std::size_t count, const Pages& except) {
    std::vector<bool> taken(pool_pages_);
    for (const std::size_t page : except) taken[page] = true;
    Pages pages;
    while (pages.size() < count) {
      const std::size_t page = draw(observer_, pool_pages_);
      if (!taken[page]) pages.push_back(page);
      taken[page] = true;
    }
    return pages;
  }

  double typical_reload_cycles(std::size_t count, std::size_t samples) {
    std::vector<double> cycles(samples);
    for (double& sample : cycles) {
      const std::size_t target = draw(observer_, pool_pages_);
      sample = reload_cycles(target, random_pages(count, {target}));
    }
    return median(cycles);
  }

  void grow_pool(std::size_t pages) {
    observer_.machine().reserve(pages * page_bytes_);
    pool_pages_ = std::max(pool_pages_, pages);
  }

  void calibrate() {
    grow_pool(12 * filler_count_);
    const double hit_cycles = typical_reload_cycles(filler_count_, 31);
    // Half as many pages leave a coloured L1d too. Were this hit the L3's, the L3 would pass for the L2.
    if (l1d_has_colours_ && hit_cycles > 2.1 * typical_reload_cycles(filler_count_ / 2, 31)) {
      throw Inconclusive("the pages that it takes to empty the L1d also overfill the L2");
    }
    // With a coarse timer a hit and the next reading above it can be a factor of two apart.
    const auto misses = [&](std::size_t count) {
      return typical_reload_cycles(count, 15) > 2.1 * hit_cycles;
    };
    for (rough_pages_ = filler_count_; !misses(rough_pages_); grow_pool(12 * rough_pages_)) {
      rough_pages_ += (rough_pages_ + 3) / 4;
      if (rough_pages_ * page_bytes_ > most_l2_bytes) throw Inconclusive("nothing evicts a page from the L2");
    }
    const double miss_cycles = typical_reload_cycles(2 * rough_pages_, 31);
    // Halfway; but a reload from an L3 must not pass for a hit, should those misses have gone to memory.
    threshold_cycles_ = std::min((hit_cycles + miss_cycles) / 2, 2.5 * hit_cycles);
    try {
      grow_pool(std::min(32 * rough_pages_, 4 * most_l2_bytes / page_bytes_));
    } catch (const std::system_error&) {
      return;  // there will be too few pages to count, and every colour has to be found
    }
  }

  /// Drops ever smaller groups of `pages`, for as long as the rest and the fillers still evict the target.
  Pages shrink(Pages pages, const Pages& fillers, std::size_t target) {
    for (std::size_t group = (pages.size() + 7) / 8;; group = (group + 1) / 2) {
      for (std::size_t at = 0; at < pages.size();) {
        Pages rest = pages;
        const auto first = rest.begin() + static_cast<std::ptrdiff_t>(at);
        rest.erase(first, first + static_cast<std::ptrdiff_t>(std::min(group, pages.size() - at)));
        if (evicts(joined(rest, fillers), target)) {
          pages = std::move(rest);
        } else {
          at += group;
        }
      }
      // No more groups are needed than there are ways; if more remain, the tests have turned unreliable.
      if (group <= 1 || pages.size() > most_ways * group) return pages;
    }
  }

  std::optional<Colour> colour_of(std::size_t target) {
    const Pages candidates = random_pages(2 * rough_pages_, {target});
    if (!evicts(candidates, target)) return std::nullopt;
    Colour colour{target, shrink(candidates, {}, target)};
    if (colour.members.size() > most_ways || !evicts(colour.members, target)) return std::nullopt;

    const Pages known = joined(colour.members, {target});
    // Without these, a page of the same colour could stay in the L1d and pass for another colour.
    const Pages pressure = joined(known, random_pages(filler_count_, known));
    for (const std::size_t page : random_pages(4 * filler_count_, pressure)) {
      if (colour.fillers.size() == filler_count_) break;
      if (!evicts(pressure, page)) colour.fillers.push_back(page);
    }
    if (colour.fillers.size() < filler_count_) return std::nullopt;
    colour.members = shrink(colour.members, colour.fillers, target);
    if (colour.members.empty() || !evicts(joined(colour.members, colour.fillers), target))
      return std::nullopt;
    return colour;
  }

  /// Stronger than "does not evict", for where a mistake would be a wrong size: most reloads must hit.
  bool spares(const Pages& pages, std::size_t target) {
    int hits = 0;
    for (int sample = 0; sample < 5 && hits < 3; ++sample) {
      if (reload_cycles(target, pages) < threshold_cycles_) ++hits;
    }
    return hits == 3;
  }

  bool is_new(const Colour& colour) {
    const Pages own = joined(colour.members, {colour.target});
    const Pages pages = joined(own, colour.fillers);
    return std::ranges::all_of(colours_, [&](const Colour& other) {
      if (std::ranges::count(own, other.target) > 0) return false;
      return std::ranges::count(colour.fillers, other.target) > 0 || spares(pages, other.target);
    });
  }

  /// Enough pages to evict any page of the first `count` colours.
  [[nodiscard]] Pages covering(std::size_t count) const {
    Pages pages;
    for (const Colour& colour : std::span(colours_).first(count)) {
      pages = joined(joined(std::move(pages), colour.members), {colour.target});
    }
    return pages;
  }

  /// Draws a page for each known colour. Returns false if one of them was, or may have been, of another.
  bool draws_are_covered() {
    const Pages known = covering(colours_.size());
    if (known.size() > pool_pages_ / 2) throw Inconclusive("pages fall into more colours than can fit");
    for (const std::size_t page : random_pages(std::max<std::size_t>(colours_.size(), 1), known)) {
      if (!known.empty() && evicts(known, page)) continue;
      std::optional<Colour> colour = colour_of(page);
      if (!colour) return false;
      if (!is_new(*colour)) continue;
      colours_.push_back(std::move(*colour));
      return false;
    }
    // While a neighbour evicts everything, all pages look covered. Leaving one colour out must show.
    return spares(covering(colours_.size() - 1), colours_.back().target);
  }

  /// The number of colours, from the share of the pool that the known ones evict; nothing if that is unclear.
  std::optional<std::size_t> count_by_share() {
    const Pages known = covering(colours_.size());
    Pages targets = shuffled(observer_, pool_pages_);
    std::erase_if(targets, [&](std::size_t page) { return std::ranges::count(known, page) > 0; });
    constexpr std::size_t pages_at_a_time = 512;
    ColourTally tally{.known_colours = colours_.size()};
    std::size_t missed_twice = 0;
    for (; tally.pages + pages_at_a_time <= targets.size() && tally.is_open();
         tally.pages += pages_at_a_time) {
      const Pages twice =
          missing(missing(std::span(targets).subspan(tally.pages, pages_at_a_time), known), known);
      missed_twice += twice.size();
      tally.evicted += missing(twice, known).size();
    }
    // Sets that evict only now and then would make the colours seem more.
    if (20 * tally.evicted < 19 * missed_twice) return std::nullopt;
    return tally.power_of_two();
  }

  [[nodiscard]] bool can_count_by_share() const {
    const std::size_t ways = colours_.front().members.size();
    const auto agrees = [&](const Colour& colour) { return colour.members.size() == ways; };
    // The known pages must also push a target out of the L1d.
    return colours_.size() >= 3 && std::ranges::all_of(colours_, agrees) &&
           rough_pages_ > few_colours * ways && colours_.size() * (ways + 1) >= filler_count_;
  }

  /// Finds colours until their share tells the number of all, or else until there is no other.
  std::size_t count_colours() {
    // A colour that is still missing escapes this many rounds about once in 160,000 times.
    constexpr std::size_t clean_rounds = 12;
    std::size_t restarts = 0;
    std::size_t next_count_at = 1;
    for (std::size_t clean = 0; clean < clean_rounds;) {
      if (draws_are_covered()) {
        ++clean;
        continue;
      }
      clean = 0;
      if (++restarts > 16 + 3 * colours_.size()) throw Inconclusive("pages do not fall into clear colours");
      if (colours_.size() < next_count_at || !can_count_by_share()) continue;
      if (const auto colours = count_by_share()) return *colours;
      next_count_at = 2 * colours_.size();
    }
    return colours_.size();
  }

  [[nodiscard]] std::size_t agreed_ways() const {
    std::map<std::size_t, std::size_t> votes;
    for (const Colour& colour : colours_) ++votes[colour.members.size()];
    for (const auto& [ways, count] : votes) {
      if (2 * count > colours_.size()) return ways;
    }
    throw Inconclusive("the colours disagree about the number of ways");
  }

  /// How many pages it takes to evict depends on the replacement policy; how many can stay does not.
  void confirm_ways(std::size_t ways) {
    std::size_t corners = 0;
    std::size_t tried = 0;
    for (const Colour& colour : colours_) {
      if (colour.members.size() != ways || tried == 5) continue;
      const std::array walks = {ring(colour, ways - 1), ring(colour, ways), ring(colour, ways + 1)};
      const std::vector<double> cycles = observer_.cycles(walks, 9);
      if (is_corner(cycles[0], cycles[1], cycles[2])) ++corners;
      ++tried;
    }
    if (2 * corners <= tried) {
      throw Inconclusive(fmt::format("{} pages evict another, but walking them shows no step there", ways));
    }
  }

  /// Every line of the fillers, and of `count` pages of the colour.
  Walk ring(const Colour& colour, std::size_t count) {
    Pages pages = joined(colour.members, {colour.target});
    pages.resize(count);
    pages = joined(std::move(pages), colour.fillers);
    Walk walk = strided(observer_, Walk::Kind::loads, pages.size() * page_bytes_ / line_bytes_, line_bytes_);
    for (std::size_t& at : walk.offsets) at = pages[at / page_bytes_] * page_bytes_ + at % page_bytes_;
    return walk;
  }

  Observer& observer_;
  std::size_t line_bytes_;
  std::size_t page_bytes_;
  bool l1d_has_colours_;
  std::size_t filler_count_;
  std::size_t pool_pages_ = 0;
  std::size_t rough_pages_ = 0;  ///< how many random pages usually evict another
  double threshold_cycles_ = 0;
  std::vector<Colour> colours_;
};

}  // namespace

CacheShape find_second_level(Observer& observer, const CacheShape& l1d, std::size_t line_bytes) {
  return ColourSearch(observer, l1d, line_bytes).run();
}

}  // namespace rib::probe
