#pragma once

// What a simulated machine is made of.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace rib::test {

/// A value against how full a structure is, where 1 is just full.
struct FillPoint {
  double fill = 0;
  double value = 0;
};
/// The share of accesses that miss.
using MissCurve = std::vector<FillPoint>;
/// Straight between the points, and level beyond them. Zero if there are none.
double value_at(const std::vector<FillPoint>& points, double fill);

/// A number that looks random, and is the same whenever the two arguments are.
std::uint64_t scramble(std::uint64_t seed, std::uint64_t number);

/// A cache or a TLB. With no entries, it is absent.
struct Level {
  enum class Index {
    low_bits,
    folded,     ///< the exclusive or of two fields; the sets must be a power of two
    scrambled,  ///< as if at random, so that consecutive keys fill the sets unevenly
  };

  std::size_t entries = 0;  ///< lines or pages
  std::size_t ways = 0;
  double cycles = 0;  ///< of a hit in a cache; added by a miss in a TLB
  Index index = Index::low_bits;
  MissCurve misses;  ///< of each set, in place of a replacement policy
};

/// Another hardware thread of the same core. While it runs it takes half of the front end, and its accesses
/// go through the same caches and TLBs.
struct Neighbour {
  double busy_share = 0;
  double spell_ns = 30e6;         ///< it starts or stops at most this often
  double accesses_a_cycle = 0.1;  ///< spread over the lines below
  std::size_t pages = 8;
  std::size_t lines_in_a_page = 64;
  bool halves_itlb = false;
};

struct FrontEndDesign {
  std::size_t btb_entries = 4096;  ///< with none, no jump ever misses
  MissCurve btb_misses = {{1, 0}, {1.1, 1}};
  /// The period at which half of a branch's outcomes are guessed; at 0 all are.
  double half_learnt_period = 2000;
  std::size_t rob_entries = 224;  ///< with none, loads never overlap
  std::size_t rob_reserved = 0;   ///< entries that no program gets
  std::size_t nops_in_an_entry = 1;
  std::size_t decoded_instructions = 4096;  ///< that many skip the L1i and the decoders
  double l1i_bytes_a_cycle = 32;
  double l2_bytes_a_cycle = 16;
  double l3_bytes_a_cycle = 6;
  double memory_bytes_a_cycle = 2;
};

/// It acts only on flushed walks of one load instruction.
struct Prefetcher {
  std::size_t stride_bytes = 0;   ///< the longest that it learns for an instruction
  bool crosses_pages = true;      ///< likewise
  std::size_t streams = 0;        ///< pages in which it follows rising loads up to two lines apart
  bool evicts_at_random = false;  ///< from those; otherwise the least recently used
  bool fetches_next_line = false;
  std::size_t training_loads = 3;
  double waiting_share = 0.15;  ///< of the time of memory, for a load that it has run ahead of
  double lapse_share = 0;       ///< of the walks, in which it learns no stride
};

struct Design {
  std::size_t page_bytes = 4096;
  std::size_t line_bytes = 64;
  Level l1d, l1i, l2, l3, dtlb1, dtlb2, itlb1;
  Level itlb2;  ///< if it is absent, code uses the second DTLB
  double memory_cycles = 300;
  bool random_replacement = false;  ///< in the TLBs; otherwise all is LRU
  double order_noise =
      0.1;  ///< how much the misses of a MissCurve differ from walk to walk, relative to them

  std::size_t fast_branches = 0;   ///< a ring of more jumps than this takes a cycle more for each
  std::size_t fast_pages = 0;      ///< a ring of jumps in more pages than this is a fifth slower
  std::size_t decoded_blocks = 0;  ///< a ring of stalled jumps up to this long skips the decoder
  std::size_t stray_lines = 0;     ///< of another page, which the wrong path of each stalled jump fetches
  double stalled_cycles = 30;      ///< of a stalled jump, besides its fetch
  double fence_cycles = 14;
  double quick_step_cycles = 0;  ///< where a step that misses the L1i takes less, the edge of a set is soft
  std::size_t spare_lines = 1;   ///< that the L1i then keeps beside its sets, at times
  /// Cycles that a predicted jump takes more, against the pages in use for each entry of the ITLB.
  std::vector<FillPoint> page_slope;
  double predicted_share_of_tlb_miss = 1;  ///< the predictor runs ahead and hides the rest
  double page_change_cycles = 0;  ///< a mispredicted jump to another page takes at least this much more
  FrontEndDesign front_end;
  Prefetcher prefetcher;

  double ghz = 3;
  double timer_step_ns = 1;
  double jitter = 0.002;  ///< the standard deviation of a time, relative to it
  double interrupts_a_ns = 1e-6;
  Neighbour neighbour;

  std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
  bool forbids_code = false;
};

}  // namespace rib::test
