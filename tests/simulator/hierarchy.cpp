#include "tests/simulator/hierarchy.hpp"

#include <algorithm>
#include <cmath>

namespace rib::test {
namespace {

/// The first page that no walk uses.
constexpr std::size_t foreign_page = std::size_t{1} << 30;

bool is_code(const probe::Walk& walk) {
  return walk.kind == probe::Walk::Kind::jumps || walk.is_mispredicted();
}

/// Of an L1i when blocks follow each other quickly.
MissCurve quick_block_misses(std::size_t ways) {
  const auto fill = [&](std::size_t more) {
    return static_cast<double>(ways + more) / static_cast<double>(ways);
  };
  return {{1, 0}, {fill(1), 0.56}, {fill(2), 0.72}, {fill(4), 0.94}, {fill(8), 1}};
}

}  // namespace

void Sets::reset(const Level& level, std::mt19937_64* replacement, double miss_factor) {
  level_ = &level;
  sets_ = level.entries == 0 ? 0 : level.entries / level.ways;
  replacement_ = replacement;
  miss_factor_ = miss_factor;
  spare_lines_ = 0;
  spared_sets_.clear();
  counts_.assign(sets_, 0);
  keys_.resize(std::max(keys_.size(), level.entries));
}

std::size_t Sets::set_of(std::uint64_t key) const {
  if (level_->index == Level::Index::folded) return (key ^ key / sets_) % sets_;
  return (level_->index == Level::Index::scrambled ? scramble(1, key) : key) % sets_;
}

void Sets::expect(std::uint64_t key) {
  if (!level_->misses.empty()) ++counts_[set_of(key)];
}

bool Sets::has_spare_line(std::size_t set) {
  if (std::ranges::count(spared_sets_, set) > 0) return true;
  if (spared_sets_.size() == spare_lines_ || scramble(spare_seed_, set) % 2 != 0) return false;
  spared_sets_.push_back(set);
  return true;
}

double Sets::misses(std::uint64_t key) {
  if (sets_ == 0) return 1;
  const std::size_t ways = level_->ways;
  const std::size_t set = set_of(key);
  std::uint32_t& count = counts_[set];
  if (!level_->misses.empty()) {
    if (count == ways + 1 && has_spare_line(set)) return 0;
    const double share = value_at(level_->misses, count / static_cast<double>(ways));
    return share + (miss_factor_ - 1) * share * (1 - share);
  }
  std::uint64_t* const first = &keys_[set * ways];
  std::uint64_t* slot = std::find(first, first + count, key);
  const bool hit = slot != first + count;
  if (!hit && count < ways) {
    ++count;
  } else if (!hit) {
    slot = first + (replacement_ != nullptr ? (*replacement_)() % ways : ways - 1);
  }
  std::copy_backward(first, slot, slot + 1);
  *first = key;
  return hit ? 0 : 1;
}

std::uint64_t Hierarchy::frame_of(std::size_t page) const { return scramble(seed_, page) >> 24; }

double Hierarchy::own_cycles(const probe::Walk& walk) const {
  const std::size_t length = walk.offsets.size();
  if (walk.is_mispredicted()) {
    return design_.stalled_cycles - (length > design_.decoded_blocks ? 0 : 8) +
           (walk.kind == probe::Walk::Kind::fenced_jumps ? design_.fence_cycles : 0);
  }
  if (walk.kind != probe::Walk::Kind::jumps) return 0;
  const std::size_t last_page = std::ranges::max(walk.offsets) / design_.page_bytes;
  return (design_.fast_branches > 0 && length > design_.fast_branches ? 1 : 0) +
         (design_.fast_pages > 0 && last_page >= design_.fast_pages ? design_.l1i.cycles / 5 : 0) +
         value_at(design_.page_slope,
                  static_cast<double>(last_page + 1) / static_cast<double>(design_.itlb1.entries));
}

void Hierarchy::choose_levels(const probe::Walk& walk, bool with_neighbour) {
  const bool code = is_code(walk);
  first_ = code ? design_.l1i : design_.l1d;
  first_tlb_ = code ? design_.itlb1 : design_.dtlb1;
  second_tlb_ = code && design_.itlb2.entries > 0 ? design_.itlb2 : design_.dtlb2;
  if (walk.is_mispredicted() && own_cycles(walk) + design_.l2.cycles < design_.quick_step_cycles) {
    first_.misses = quick_block_misses(first_.ways);
  }
  if (code && with_neighbour && design_.neighbour.halves_itlb) {
    first_tlb_.entries /= 2;
    first_tlb_.ways = std::min(first_tlb_.ways, first_tlb_.entries);
  }
  const double miss_factor = 1 + design_.order_noise * std::normal_distribution<double>()(random_);
  std::mt19937_64* const replacement = design_.random_replacement ? &random_ : nullptr;
  l1_.reset(first_);
  if (!first_.misses.empty()) l1_.keep_spare_lines(random_(), design_.spare_lines);
  l2_.reset(design_.l2);
  l3_.reset(design_.l3);
  tlb1_.reset(first_tlb_, replacement, miss_factor);
  tlb2_.reset(second_tlb_, replacement, miss_factor);
}

void Hierarchy::expect_places(const probe::Walk& walk, bool with_neighbour) {
  const auto distinct = [&](std::size_t unit_bytes) {
    std::vector<bool> seen(std::ranges::max(walk.offsets) / unit_bytes + 1);
    std::vector<std::size_t> keys;
    for (const std::size_t offset : walk.offsets) {
      if (!seen[offset / unit_bytes]) keys.push_back(offset / unit_bytes);
      seen[offset / unit_bytes] = true;
    }
    return keys;
  };
  if (!first_.misses.empty()) {
    for (const std::size_t line : distinct(design_.line_bytes)) l1_.expect(line);
  }
  if (first_tlb_.misses.empty() && second_tlb_.misses.empty()) return;
  std::vector<std::size_t> pages = distinct(design_.page_bytes);
  for (std::size_t i = 0; with_neighbour && i < design_.neighbour.pages; ++i)
    pages.push_back(foreign_page + i);
  for (const std::size_t page : pages) {
    tlb1_.expect(page);
    tlb2_.expect(page);
  }
}

double Hierarchy::translate(std::size_t page) {
  const double share = tlb1_.misses(page);
  return share == 0 ? 0 : share * (first_tlb_.cycles + tlb2_.misses(page) * second_tlb_.cycles);
}

double Hierarchy::access(std::size_t page, std::size_t line) {
  const std::size_t lines_a_page = design_.page_bytes / design_.line_bytes;
  const double share = l1_.misses(page * lines_a_page + line);
  if (share == 0) return first_.cycles;
  const std::uint64_t physical_line = frame_of(page) * lines_a_page + line;
  double beyond_cycles = design_.l2.cycles;
  if (l2_.misses(physical_line) > 0)
    beyond_cycles = l3_.misses(physical_line) > 0 ? design_.memory_cycles : design_.l3.cycles;
  return first_.cycles + share * (beyond_cycles - first_.cycles);
}

double Hierarchy::settled_cycles(const probe::Walk& walk, bool with_neighbour) {
  const std::size_t length = walk.offsets.size();
  // Sets are independent, so for a walk of megabytes those of one line in each page stand for all.
  const bool sampled = length > 8192 && walk.kind == probe::Walk::Kind::loads;
  choose_levels(walk, with_neighbour);
  if (!sampled) expect_places(walk, with_neighbour);
  const double own = own_cycles(walk);
  const double tlb_share = walk.kind == probe::Walk::Kind::jumps ? design_.predicted_share_of_tlb_miss : 1;
  const bool aliased = walk.kind == probe::Walk::Kind::aliased_loads;
  const bool mispredicted = walk.is_mispredicted();

  const std::size_t least_steps = with_neighbour || design_.random_replacement ? 1024 : 1;
  const std::size_t rounds = (least_steps + length - 1) / length;
  double owed_accesses = 0;
  double cycles = 0;
  double steps = 0;
  std::size_t last_page = 0;
  for (std::size_t round = 0; round < 2 * rounds; ++round) {
    if (round == rounds) cycles = steps = 0;
    for (const std::size_t offset : walk.offsets) {
      if (sampled && (offset & (design_.page_bytes - 1)) != 0) continue;
      const std::size_t page = offset / design_.page_bytes;
      // The few pages that a sampled walk uses at a time stay in the second TLB.
      double step = sampled ? design_.dtlb1.cycles : tlb_share * translate(page);
      if (mispredicted && page != last_page) step = std::max(step, design_.page_change_cycles);
      last_page = page;
      step += own + access(aliased ? page * walk.slot_bytes / design_.page_bytes : page,
                           offset % design_.page_bytes / design_.line_bytes);
      cycles += step;
      ++steps;
      for (std::size_t stray = 0; mispredicted && stray < design_.stray_lines; ++stray)
        access(foreign_page, stray);
      if (!with_neighbour || sampled) continue;
      for (owed_accesses += step * design_.neighbour.accesses_a_cycle; owed_accesses >= 1; --owed_accesses) {
        const std::size_t foreign = foreign_page + random_() % design_.neighbour.pages;
        translate(foreign);
        access(foreign,
               random_() % design_.neighbour.lines_in_a_page % (design_.page_bytes / design_.line_bytes));
      }
    }
  }
  return cycles / steps;
}

double Hierarchy::prefetched_cycles(std::span<const std::size_t> offsets, bool with_neighbour) {
  struct Tracked {
    std::size_t last;
    std::size_t loads;
  };
  const Prefetcher& unit = design_.prefetcher;
  const std::size_t entries = with_neighbour ? (unit.streams + 1) / 2 : unit.streams;
  const bool lapses = std::bernoulli_distribution(unit.lapse_share)(random_);
  const auto page_of = [&](std::size_t offset) { return offset / design_.page_bytes; };
  std::vector<Tracked> table;  // the most recently used last
  std::size_t in_stride = 0;
  double cycles = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const std::size_t offset = offsets[i];
    const std::size_t stride = i > 0 ? offset - offsets[i - 1] : 0;
    const bool goes_on = i > 0 && stride <= unit.stride_bytes &&
                         (in_stride < 2 || stride == offsets[i - 1] - offsets[i - 2]) &&
                         (unit.crosses_pages || page_of(offset) == page_of(offsets[i - 1]));
    in_stride = goes_on ? in_stride + 1 : 1;
    bool is_ahead = (!lapses && in_stride > unit.training_loads) ||
                    (unit.fetches_next_line && stride == design_.line_bytes);

    Tracked own{offset, 1};
    const auto known =
        std::ranges::find(table, page_of(offset), [&](const Tracked& one) { return page_of(one.last); });
    if (known != table.end()) {
      if (offset - known->last <= 2 * design_.line_bytes) own.loads += known->loads;
      table.erase(known);
    } else if (entries > 0 && table.size() == entries) {
      table.erase(table.begin() +
                  static_cast<std::ptrdiff_t>(unit.evicts_at_random ? random_() % entries : 0));
    }
    if (entries > 0) table.push_back(own);
    is_ahead |= own.loads > unit.training_loads;
    cycles += design_.memory_cycles * (is_ahead ? unit.waiting_share : 1);
  }
  return cycles;
}

std::vector<double> Hierarchy::reload_cycles(const probe::Reload& reload, bool with_neighbour) {
  if (reload.flush && reload.has_one_load) return {prefetched_cycles(reload.offsets, with_neighbour)};
  const std::size_t lines_a_page = design_.page_bytes / design_.line_bytes;
  // Under LRU a line is gone once as many others have entered its set as there are ways.
  const auto keeper = [&](const Level& level, bool physical) {
    const std::size_t sets = level.entries == 0 ? 1 : level.entries / level.ways;
    const std::size_t colours = std::max<std::size_t>(sets / lines_a_page, 1);
    const auto colour = [=, this](std::size_t page) { return (physical ? frame_of(page) : page) % colours; };
    std::vector<std::size_t> rivals(colours);
    for (const std::size_t page : reload.read_pages)
      rivals[colour(page)] += std::max<std::size_t>(lines_a_page / sets, 1);
    return [=, this, ways = level.ways, lines = std::move(rivals)](std::size_t page) {
      // The neighbour takes a way now and then.
      return lines[colour(page)] + (with_neighbour ? random_() % 3 : 0) < ways;
    };
  };
  const auto l1d_keeps = keeper(design_.l1d, false);
  const auto l2_keeps = keeper(design_.l2, true);
  const auto l3_keeps = keeper(design_.l3, true);
  const auto cycles_for = [&](std::size_t page) {
    if (reload.flush) return design_.memory_cycles;
    if (l1d_keeps(page)) return design_.l1d.cycles;
    if (l2_keeps(page)) return design_.l2.cycles;
    return l3_keeps(page) ? design_.l3.cycles : design_.memory_cycles;
  };

  const bool misses_tlb = !reload.warm_translations && reload.read_pages.size() >= design_.dtlb1.entries;
  const std::size_t loads = reload.offsets.size() / reload.chains;
  std::vector<double> chains(reload.chains);
  double page_cycles = 0;
  std::size_t last_page = foreign_page;
  for (std::size_t i = 0; i < reload.offsets.size(); ++i) {
    const std::size_t page = reload.offsets[i] / design_.page_bytes;
    if (page != last_page) page_cycles = cycles_for(page);
    chains[i / loads] += page_cycles + (page != last_page && misses_tlb ? design_.dtlb1.cycles : 0);
    last_page = page;
  }
  return chains;
}

}  // namespace rib::test
