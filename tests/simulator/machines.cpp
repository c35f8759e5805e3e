#include "tests/simulator/machines.hpp"

#include <algorithm>
#include <bit>
#include <random>
#include <rib/declaration.hpp>

namespace rib::test {
namespace {

/// Draws by remainders, which every standard library computes alike.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }
  std::size_t count(std::initializer_list<std::size_t> counts) { return one_of(counts); }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() % 1001) / 1000;
  }
  bool chance(double share) { return between(0, 1) < share; }

 private:
  std::mt19937_64 random_;
};

/// Misses begin well before a set is full, and some places still hit long after.
MissCurve soft_knee(Dice& dice) {
  return {{dice.between(0.6, 0.8), 0},
          {dice.between(0.85, 0.9), dice.between(0.04, 0.08)},
          {1, dice.between(0.12, 0.35)},
          {dice.between(1.2, 1.35), dice.between(0.6, 0.85)},
          {2, 1}};
}

Level random_tlb(Dice& dice, std::size_t entries, double cycles, double soft_share) {
  // As many ways as leave a power of two of sets.
  std::size_t ways = entries >> std::countr_zero(entries);
  for (const std::size_t least = dice.count({4, 8, 12}); ways < least;) ways *= 2;
  Level tlb{entries, entries <= 96 && dice.chance(0.5) ? entries : ways, cycles};
  if (dice.chance(0.5)) tlb.index = Level::Index::folded;
  if (dice.chance(soft_share)) tlb.misses = soft_knee(dice);
  return tlb;
}

void add_random_caches(Dice& dice, Design& design) {
  design.l1d.ways = dice.count({4, 8, 8, 12});
  design.l1d.entries = design.l1d.ways * (design.l1d.ways == 4 ? 256 : 64);
  design.l1d.cycles = dice.one_of({3.0, 4.0, 5.0});
  design.l1i.ways = dice.count({4, 6, 8, 8});
  design.l1i.entries = design.l1i.ways * (design.l1i.ways == 8 ? 64 : 128);
  design.l1i.cycles = dice.one_of({1.0, 2.0});
  design.l2.ways = dice.count({4, 8, 10, 16, 20});
  design.l2.entries = design.l2.ways * 64 * dice.count({16, 16, 24, 32});
  design.l2.cycles = dice.between(12, 16);
  design.l3 = {design.l2.entries / design.l2.ways * 16 * dice.count({4, 6, 8}), 16, dice.between(45, 80)};
  design.memory_cycles = dice.between(250, 450);
}

void add_random_front_end(Dice& dice, Design& design) {
  design.stalled_cycles = dice.between(25, 55);
  // Some of these are too quick even with a fence.
  if (dice.chance(0.3))
    design.quick_step_cycles = design.stalled_cycles + design.l2.cycles + dice.between(1, 16);
  design.spare_lines = dice.count({1, 16});
  if (dice.chance(0.1)) design.page_change_cycles = 15;
  if (dice.chance(0.3)) design.page_slope = {{0.3, 0}, {1, dice.between(0.5, 1.5)}};
  if (dice.chance(0.3)) design.fast_branches = dice.count({16, 32});
  FrontEndDesign& front = design.front_end;
  front.btb_entries = dice.count({2048, 4096, 6144, 8192, 12288});
  if (dice.chance(0.6)) front.btb_misses = soft_knee(dice);
  front.half_learnt_period = dice.between(500, 30'000);
  front.rob_entries = dice.count({128, 160, 224, 256, 320, 352, 512, 640});
  front.rob_reserved = dice.chance(0.5) ? front.rob_entries / 40 : 0;
  front.l1i_bytes_a_cycle = dice.one_of({16.0, 32.0});
  front.l2_bytes_a_cycle = dice.between(8, 16);
  front.l3_bytes_a_cycle = dice.between(3, 8);
}

}  // namespace

Design small_server() {
  return {.l1d = {32 * KiB / 64, 8, 4},
          .l1i = {32 * KiB / 64, 8, 2},
          .l2 = {256 * KiB / 64, 4, 12},
          .l3 = {3 * MiB / 64, 12, 45},
          .dtlb1 = {64, 4, 9},
          .dtlb2 = {1536, 12, 26},
          .itlb1 = {128, 8, 7}};
}

Design odd_sizes() {
  return {.l1d = {48 * KiB / 64, 12, 5},
          .l1i = {32 * KiB / 64, 8, 2},
          .l2 = {1280 * KiB / 64, 10, 15},
          .l3 = {6 * MiB / 64, 12, 70},
          .dtlb1 = {96, 6, 7},
          .dtlb2 = {3072, 12, 30},
          .itlb1 = {72, 72, 7},
          .fast_branches = 16,
          .fast_pages = 9,
          .decoded_blocks = 2};
}

Design large_pages() {
  return {.page_bytes = 16 * KiB,
          .line_bytes = 128,
          .l1d = {64 * KiB / 128, 8, 3},
          .l1i = {96 * KiB / 128, 6, 2},
          .l2 = {2 * MiB / 128, 16, 16},
          .dtlb1 = {160, 160, 6},
          .dtlb2 = {1280, 5, 20},
          .itlb1 = {48, 48, 6},
          .timer_step_ns = 40};
}

Design large_ways() {
  return {.l1d = {64 * KiB / 64, 4, 4},
          .l1i = {48 * KiB / 64, 3, 2},
          .l2 = {768 * KiB / 64, 8, 11},  // 24 colours
          .l3 = {4 * MiB / 64, 16, 60},
          .dtlb1 = {44, 44, 5},
          .dtlb2 = {1024, 4, 20},
          .itlb1 = {32, 32, 5},
          .random_replacement = true,
          .timer_step_ns = 40};
}

Design emerald_rapids() {
  return {
      .l1d = {48 * KiB / 64, 12, 5},
      .l1i = {32 * KiB / 64, 8, 1},
      .l2 = {2 * MiB / 64, 16, 16},
      .l3 = {12 * MiB / 64, 12, 100},
      .dtlb1 = {96, 6, 7},
      .dtlb2 = {2048,
                16,
                26.6,
                Level::Index::folded,
                {{0.625, 0},
                 {0.75, 0.011},
                 {0.875, 0.045},
                 {0.9375, 0.09},
                 {1, 0.19},
                 {1.125, 0.42},
                 {1.25, 0.7},
                 {1.5, 0.75},
                 {2, 1}}},
      .itlb1 =
          {256, 8, 43, Level::Index::low_bits, {{0.875, 0}, {1, 0.014}, {1.125, 0.32}, {1.25, 0.5}, {2, 1}}},
      .memory_cycles = 420,
      .stalled_cycles = 52,
      .quick_step_cycles = 70,
      .page_slope = {{0.3, 0}, {0.5, 0.7}, {0.75, 1}, {1, 1.3}},
      .predicted_share_of_tlb_miss = 0.42,
      .front_end =
          {.btb_entries = 12'288,
           .btb_misses =
               {{0.5, 0}, {0.667, 0.06}, {0.833, 0.25}, {1, 0.69}, {1.167, 0.82}, {1.333, 0.89}, {2.667, 1}},
           .half_learnt_period = 1250,
           .rob_entries = 512,
           .rob_reserved = 13},
      .neighbour = {.busy_share = 0.5, .halves_itlb = true}};
}

Design random_design(std::uint64_t seed) {
  Dice dice(seed);
  Design design;
  add_random_caches(dice, design);
  const auto tlb = [&](std::initializer_list<std::size_t> sizes, double least_cycles, double soft_share) {
    const std::size_t entries = dice.count(sizes);
    return random_tlb(dice, entries, dice.between(least_cycles, 1.5 * least_cycles), soft_share);
  };
  design.dtlb1 = tlb({48, 64, 72, 96}, 6, 0.2);
  design.dtlb2 = tlb({1024, 1280, 1536, 2048}, 20, 0.6);
  if (design.dtlb2.ways >= 12 && design.dtlb2.misses.empty() && dice.chance(0.3))
    design.dtlb2.index = Level::Index::scrambled;
  design.itlb1 = tlb({32, 48, 64, 128, 256}, 7, 0.2);
  if (design.itlb1.entries <= 64 && dice.chance(0.5)) design.itlb2 = tlb({512, 1024}, 30, 0.5);
  design.random_replacement = dice.chance(0.2);
  add_random_front_end(dice, design);

  design.ghz = dice.between(2, 4);
  design.timer_step_ns = dice.one_of({1.0, 1.0, 10.0, 40.0});
  design.jitter = dice.between(0.001, 0.005);
  design.neighbour = {.busy_share = dice.one_of({0.0, 0.3, 0.5, 0.7}),
                      .spell_ns = dice.one_of({3e6, 30e6, 100e6}),
                      .halves_itlb = dice.chance(0.5)};

  Prefetcher& unit = design.prefetcher;
  unit.fetches_next_line = dice.chance(0.3);
  if (dice.chance(0.7))
    unit.stride_bytes = design.line_bytes * dice.count({4, 7, 16, 31, 32, 100, 512, 8192});
  if (dice.chance(0.6)) unit.streams = dice.count({2, 4, 8, 12, 16, 24, 32, 48, 100, 300});
  unit.crosses_pages = dice.chance(0.7);
  unit.evicts_at_random = dice.chance(0.25);
  unit.training_loads = dice.count({2, 3, 4});
  unit.waiting_share = dice.between(0.05, 0.35);
  unit.lapse_share = dice.one_of({0.0, 0.0, 0.3, 0.5});
  return design;
}

}  // namespace rib::test
