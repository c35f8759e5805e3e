#include "machine/probe/hardware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <rib/keep.hpp>
#include <system_error>

#include "base/units.hpp"
#include "machine/probe/arch/native.hpp"
#include "machine/probe/routines.hpp"
#include "platform/arch/loops.hpp"
#include "platform/chain.hpp"
#include "platform/code_buffer.hpp"
#include "platform/timer.hpp"

namespace rib::probe {
namespace {

class Loads : public TimedLoop {
 public:
  /// With `flusher`, each sample starts from empty TLBs.
  Loads(const Stopwatch& stopwatch, const Mapping& memory, std::span<const std::size_t> offsets,
        const TlbFlusher* flusher = nullptr)
      : stopwatch_(stopwatch), memory_(memory), offsets_(offsets), flusher_(flusher) {}

  double ns_per_step(std::size_t steps) override {
    // Walks share their memory, so each lays its ring anew.
    const void* link = link_ring(memory_.data(), offsets_);
    // Some TLBs keep an earlier walk's entries for hundreds of rounds, and then seem smaller than they are.
    if (flusher_ != nullptr) flusher_->flush();
    // A short walk goes round often, since a policy that is not quite LRU takes a while to settle.
    link = chase(link, std::max<std::size_t>(2 * offsets_.size(), std::min<std::size_t>(steps, 8192)));
    return stopwatch_.ns([link, steps] { keep(chase(link, steps)); }) / static_cast<double>(steps);
  }

 private:
  const Stopwatch& stopwatch_;
  const Mapping& memory_;
  std::span<const std::size_t> offsets_;
  const TlbFlusher* flusher_;
};

class Jumps : public TimedLoop {
 public:
  Jumps(const Stopwatch& stopwatch, std::span<const std::size_t> offsets, JumpStyle style)
      : stopwatch_(stopwatch),
        length_(offsets.size()),
        code_(std::ranges::max(offsets) + Walk::block_bytes,
              [&](std::span<std::byte> code) {
                for (std::size_t i = 0; i < offsets.size(); ++i) {
                  const bool last = i + 1 == offsets.size();
                  emit_block(&code[offsets[i]], &code[offsets[last ? 0 : i + 1]], style, last);
                }
              }),
        entry_(code_.function_at<void(std::uint64_t)>(offsets.front())) {
    // An ITLB that is just full takes many rounds to give up what it held before.
    if (style == JumpStyle::fenced) entry_(std::clamp<std::size_t>(16'384 / length_, 2, 20));
  }

  double ns_per_step(std::size_t steps) override {
    const std::uint64_t rounds = std::max<std::size_t>(steps / length_, 1);
    const auto run = [entry = entry_, rounds] { entry(rounds); };
    run();
    return stopwatch_.ns(run) / static_cast<double>(rounds * length_);
  }

 private:
  const Stopwatch& stopwatch_;
  std::size_t length_;
  CodeBuffer code_;
  void (*entry_)(std::uint64_t rounds);
};

/// From both ends to the middle, so that a prefetcher that runs ahead stays inside the page.
void read_page(const volatile std::byte* page, std::size_t page_bytes, std::size_t line_bytes) {
  for (std::size_t offset = 0; offset < page_bytes / 2; offset += line_bytes) {
    [[maybe_unused]] const std::byte low = page[offset];
    [[maybe_unused]] const std::byte high = page[page_bytes - line_bytes - offset];
  }
}

/// Each copy has its load at another address.
template <int copy>
[[gnu::noipa]] const void* chase_in_copy(const void* link, std::uint64_t steps) {
  return chase_with_one_load(link, steps);
}
/// A prefetcher that has given up on an instruction may stay away from it for many walks, so they take turns.
constexpr std::array chase_copies = {chase_in_copy<0>, chase_in_copy<1>, chase_in_copy<2>, chase_in_copy<3>,
                                     chase_in_copy<4>, chase_in_copy<5>, chase_in_copy<6>};

}  // namespace

Hardware::Hardware(std::uint64_t most_bytes, std::function<Revisit(std::uint64_t)> revisit)
    : most_bytes_(most_bytes), revisit_(std::move(revisit)), page_bytes_(rib::page_bytes()) {}

double Hardware::now_ns() { return static_cast<double>(monotonic_ns()); }

Pace Hardware::pace() {
  // Not measure_core_speed, which takes longer than a whole window.
  constexpr std::uint64_t add_rounds = 400;
  constexpr std::uint64_t nop_rounds = 600;
  const double cycle_ns = stopwatch_.ns([] { run_dependent_adds(add_rounds); }) / (add_rounds * loop_length);
  run_nops(1);
  return {cycle_ns, nop_rounds * loop_length * cycle_ns / stopwatch_.ns([] { run_nops(nop_rounds); })};
}

void Hardware::require_memory(std::uint64_t bytes) const {
  if (bytes <= most_bytes_) return;
  throw std::system_error(
      std::make_error_code(std::errc::not_enough_memory),
      fmt::format("needs {}, and only {} can be spared", format_bytes(static_cast<double>(bytes)),
                  format_bytes(static_cast<double>(most_bytes_))));
}

Revisit Hardware::revisit(std::uint64_t bytes) {
  require_memory(pool_.size() + bytes);
  return revisit_(bytes);
}

void Hardware::reserve(std::size_t bytes) {
  if (bytes <= pool_.size()) return;
  require_memory(bytes);
  pool_ = Mapping(std::min<std::uint64_t>(std::bit_ceil(bytes), most_bytes_));
}

const Mapping& Hardware::aliased(std::size_t slot_bytes, std::size_t bytes) {
  Mapping& views = aliased_[slot_bytes];
  if (views.size() < bytes) {
    views = Mapping::aliased(std::bit_ceil(bytes / page_bytes_ + 1), page_bytes_ / slot_bytes);
  }
  return views;
}

std::unique_ptr<TimedLoop> Hardware::prepare(const Walk& walk) {
  const std::size_t bytes = std::ranges::max(walk.offsets) + sizeof(void*);
  switch (walk.kind) {
    case Walk::Kind::loads:
      reserve(bytes);
      return std::make_unique<Loads>(stopwatch_, pool_, walk.offsets);
    case Walk::Kind::aliased_loads:
      if (!flusher_) flusher_.emplace();
      return std::make_unique<Loads>(stopwatch_, aliased(walk.slot_bytes, bytes), walk.offsets, &*flusher_);
    case Walk::Kind::jumps:
      return std::make_unique<Jumps>(stopwatch_, walk.offsets, JumpStyle::predicted);
    case Walk::Kind::stalled_jumps:
    case Walk::Kind::fenced_jumps:
      break;
  }
  if (has_shadow_stack()) {
    throw std::system_error(std::make_error_code(std::errc::operation_not_permitted),
                            "a shadow stack forbids the mispredicted returns; run rib without one");
  }
  return std::make_unique<Jumps>(
      stopwatch_, walk.offsets,
      walk.kind == Walk::Kind::fenced_jumps ? JumpStyle::fenced : JumpStyle::stalled);
}

std::unique_ptr<TimedLoop> Hardware::prepare_routine(const Routine& routine) {
  return make_trial(routine, stopwatch_);
}

std::vector<double> Hardware::ns_per_load(const Reload& reload) {
  std::byte* const base = pool_.data();
  const std::size_t loads = reload.offsets.size() / reload.chains;
  std::vector<double> times(reload.chains);
  const void* link = link_ring(base, reload.offsets);
  const auto read_pages = [&](int passes) {
    for (; passes > 0; --passes) {
      for (const std::size_t page : reload.read_pages) {
        read_page(base + page * page_bytes_, page_bytes_, reload.line_bytes);
      }
    }
  };
  // First the pages settle in. A policy that shields old lines from new ones would otherwise evict the
  // places for the sake of whatever ran before.
  read_pages(2);
  keep(chase(link, reload.offsets.size()));
  // More than one pass, for policies that do not give up a line at the first opportunity.
  read_pages(3);
  if (reload.warm_translations) {
    for (const std::size_t offset : reload.offsets) keep(chase(base + offset - offset % page_bytes_, 1));
  }
  if (reload.flush) flush_lines(base, reload.offsets);
  const auto one_load = chase_copies[reloads_++ % chase_copies.size()];
  for (double& ns : times) {
    ns = reload.has_one_load ? stopwatch_.ns([&link, loads, one_load] { link = one_load(link, loads); })
                             : stopwatch_.ns([&link, loads] { keep(link = chase(link, loads)); });
    ns /= static_cast<double>(loads);
  }
  return times;
}

}  // namespace rib::probe
