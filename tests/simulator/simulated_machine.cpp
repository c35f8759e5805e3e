#include "tests/simulator/simulated_machine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <system_error>
#include <vector>

namespace rib::test {
namespace {

using probe::Walk;

/// The first page that no walk uses.
constexpr std::size_t foreign_page = std::size_t{1} << 30;

/// A number that looks random, and is the same whenever the two arguments are.
std::uint64_t scramble(std::uint64_t seed, std::uint64_t number) {
  std::uint64_t bits = (seed * 0x9e3779b97f4a7c15 ^ number) * 0xd1342543de82ef95;
  bits = (bits ^ bits >> 32) * 0xd1342543de82ef95;
  return bits ^ bits >> 29;
}

/// The contents of one Level.
class Sets {
 public:
  /// With `replacement` it evicts at random, and otherwise the least recently used.
  explicit Sets(const Level& level, std::mt19937_64* replacement = nullptr)
      : level_(level), replacement_(replacement) {}

  /// Whether `key` was there. Afterwards it is.
  bool hits(std::uint64_t key) {
    if (level_.entries == 0) return false;
    keys_.resize(level_.entries, empty);  // only now, since most walks never reach the large levels
    std::uint64_t* const first = &keys_[key % (level_.entries / level_.ways) * level_.ways];
    std::uint64_t* const last = first + level_.ways - 1;
    std::uint64_t* slot = std::find(first, last, key);
    const bool hit = *slot == key;
    if (!hit && replacement_ != nullptr && *last != empty) slot = first + (*replacement_)() % level_.ways;
    std::copy_backward(first, slot, slot + 1);
    *first = key;
    return hit;
  }

 private:
  static constexpr std::uint64_t empty = ~std::uint64_t{0};

  Level level_;
  std::mt19937_64* replacement_;
  std::vector<std::uint64_t> keys_;
};

/// What one side of a core, loads or fetches, goes through.
class Path {
 public:
  Path(const Design& design, bool code, std::mt19937_64& random)
      : design_(design),
        first_(code ? design.l1i : design.l1d),
        first_tlb_(code ? design.itlb1 : design.dtlb1),
        l1_(first_),
        l2_(design.l2),
        l3_(design.l3),
        tlb1_(first_tlb_, design.random_replacement ? &random : nullptr),
        tlb2_(design.dtlb2, design.random_replacement ? &random : nullptr) {}

  double translate(std::uint64_t page) {
    if (tlb1_.hits(page)) return 0;
    return first_tlb_.cycles + (tlb2_.hits(page) ? 0 : design_.dtlb2.cycles);
  }

  double access(std::uint64_t virtual_line, std::uint64_t physical_line) {
    if (l1_.hits(virtual_line)) return first_.cycles;
    if (l2_.hits(physical_line)) return design_.l2.cycles;
    return l3_.hits(physical_line) ? design_.l3.cycles : design_.memory_cycles;
  }

 private:
  const Design& design_;
  Level first_, first_tlb_;
  Sets l1_, l2_, l3_, tlb1_, tlb2_;
};

}  // namespace

class SimulatedMachine::SimulatedTrial : public probe::Trial {
 public:
  SimulatedTrial(SimulatedMachine& machine, const Walk& walk) : machine_(machine), walk_(walk) {}

  double ns_per_step(std::size_t steps) override {
    const bool busy = machine_.neighbour_runs();
    std::optional<double>& cycles = cycles_[busy ? 1 : 0];
    if (!cycles) cycles = machine_.settled_cycles(walk_, busy);
    machine_.timed_ns(*cycles * static_cast<double>(std::max(steps, 2 * walk_.offsets.size())));  // warming
    return machine_.timed_ns(*cycles * static_cast<double>(steps)) / static_cast<double>(steps);
  }

 private:
  SimulatedMachine& machine_;
  const Walk& walk_;
  std::array<std::optional<double>, 2> cycles_;
};

bool SimulatedMachine::neighbour_runs() const {
  const auto spell = static_cast<std::uint64_t>(now_ns_ / design_.neighbour.spell_ns);
  return static_cast<double>(scramble(~seed_, spell) % 1000) < 1000 * design_.neighbour.busy_share;
}

std::uint64_t SimulatedMachine::frame_of(std::size_t page) const { return scramble(seed_, page) >> 24; }

double SimulatedMachine::settled_cycles(const Walk& walk, bool with_neighbour) {
  const bool code = walk.kind == Walk::Kind::jumps || walk.kind == Walk::Kind::stalled_jumps;
  const std::size_t lines_a_page = design_.page_bytes / design_.line_bytes;
  const std::size_t length = walk.offsets.size();
  // Sets are independent, so for a walk of megabytes those of one line in each page stand for all.
  const bool sampled = length > 8192;
  Path path(design_, code, random_);
  const auto visit = [&](std::size_t page, std::size_t data_page, std::size_t line) {
    // The few pages that such a walk uses at a time stay in the second TLB.
    return (sampled ? design_.dtlb1.cycles : path.translate(page)) +
           path.access(data_page * lines_a_page + line, frame_of(data_page) * lines_a_page + line);
  };
  double own_cycles = 0;  // of a step, besides its access
  if (walk.kind == Walk::Kind::jumps && design_.fast_branches > 0 && length > design_.fast_branches)
    own_cycles = 1;
  if (walk.kind == Walk::Kind::jumps && design_.fast_pages > 0 &&
      std::ranges::max(walk.offsets) / design_.page_bytes >= design_.fast_pages) {
    own_cycles += design_.l1i.cycles / 5;
  }
  if (walk.kind == Walk::Kind::stalled_jumps) own_cycles = length > design_.decoded_blocks ? 30 : 22;

  const std::size_t least_steps = with_neighbour || design_.random_replacement ? 1024 : 1;
  const std::size_t rounds = (least_steps + length - 1) / length;
  double owed_accesses = 0;
  double cycles = 0;
  double steps = 0;
  for (std::size_t round = 0; round < 2 * rounds; ++round) {
    if (round == rounds) cycles = steps = 0;
    for (const std::size_t offset : walk.offsets) {
      if (sampled && (offset & (design_.page_bytes - 1)) != 0) continue;
      const std::size_t page = offset / design_.page_bytes;
      const std::size_t line = offset % design_.page_bytes / design_.line_bytes;
      const bool aliased = walk.kind == Walk::Kind::aliased_loads;
      const double step =
          own_cycles + visit(page, aliased ? page * walk.slot_bytes / design_.page_bytes : page, line);
      cycles += step;
      ++steps;
      for (std::size_t stray = 0; walk.kind == Walk::Kind::stalled_jumps && stray < design_.stray_lines;
           ++stray)
        path.access(foreign_page * lines_a_page + stray, frame_of(foreign_page) * lines_a_page + stray);
      if (!with_neighbour || sampled) continue;
      for (owed_accesses += step * design_.neighbour.accesses_a_cycle; owed_accesses >= 1; --owed_accesses) {
        const std::size_t foreign = foreign_page + random_() % design_.neighbour.pages;
        visit(foreign, foreign, random_() % design_.neighbour.lines_in_a_page % lines_a_page);
      }
    }
  }
  return cycles / steps;
}

double SimulatedMachine::timed_ns(double cycles) {
  // The frequency moves between two states a few times a second.
  const double ghz =
      design_.ghz * (scramble(seed_ + 1, static_cast<std::uint64_t>(now_ns_ / 200e6)) % 3 == 0 ? 0.9 : 1);
  double ns = cycles / ghz * (1 + design_.jitter * std::normal_distribution<double>()(random_));
  if (std::uniform_real_distribution<double>()(random_) < ns * design_.interrupts_a_ns) ns += 8000;
  const double start_ns = now_ns_;
  now_ns_ += ns;
  return (std::floor(now_ns_ / design_.timer_step_ns) - std::floor(start_ns / design_.timer_step_ns)) *
         design_.timer_step_ns;
}

probe::Pace SimulatedMachine::pace() {
  constexpr double adds = 25'600;
  constexpr double nops = 38'400;
  const double cycle_ns = timed_ns(adds) / adds;
  return {cycle_ns, nops * cycle_ns / timed_ns(nops / (neighbour_runs() ? 3 : 6))};
}

void SimulatedMachine::reserve(std::size_t bytes) {
  if (bytes > design_.memory_bytes)
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory));
}

std::unique_ptr<probe::Trial> SimulatedMachine::prepare(const Walk& walk) {
  if (walk.kind == Walk::Kind::loads) {
    reserve(std::ranges::max(walk.offsets));
  } else if (walk.kind != Walk::Kind::aliased_loads && design_.forbids_code) {
    throw std::system_error(std::make_error_code(std::errc::permission_denied), "generated code");
  }
  return std::make_unique<SimulatedTrial>(*this, walk);
}

double SimulatedMachine::ns_per_load(const probe::Reload& reload) {
  const std::size_t lines_a_page = design_.page_bytes / design_.line_bytes;
  // Under LRU a line is gone once as many others have entered its set as there are ways.
  const auto keeps = [&](const Level& level, std::size_t page, bool physical) {
    if (level.entries == 0) return false;
    const std::size_t sets = level.entries / level.ways;
    const std::size_t colours = std::max<std::size_t>(sets / lines_a_page, 1);
    const auto colour = [&](std::size_t each) { return (physical ? frame_of(each) : each) % colours; };
    const auto rivals = std::ranges::count(reload.read_pages, colour(page), colour);
    // The neighbour takes a way now and then.
    const std::size_t foreign = neighbour_runs() ? random_() % 3 : 0;
    return static_cast<std::size_t>(rivals) * std::max<std::size_t>(lines_a_page / sets, 1) + foreign <
           level.ways;
  };
  const auto cycles_for = [&](std::size_t page) {
    if (reload.flush) return design_.memory_cycles;
    if (keeps(design_.l1d, page, false)) return design_.l1d.cycles;
    if (keeps(design_.l2, page, true)) return design_.l2.cycles;
    return keeps(design_.l3, page, true) ? design_.l3.cycles : design_.memory_cycles;
  };

  double cycles = 0;
  double page_cycles = 0;
  std::optional<std::size_t> last_page;
  for (const std::size_t offset : reload.offsets) {
    const std::size_t page = offset / design_.page_bytes;
    if (page != last_page) {
      page_cycles = cycles_for(page);
      if (!reload.warm_translations && reload.read_pages.size() >= design_.dtlb1.entries)
        cycles += design_.dtlb1.cycles;
    }
    last_page = page;
    cycles += page_cycles;
  }
  timed_ns(100 + static_cast<double>(reload.read_pages.size() * lines_a_page) * 5 * 3);  // five passes
  return timed_ns(cycles) / static_cast<double>(reload.offsets.size());
}

}  // namespace rib::test
