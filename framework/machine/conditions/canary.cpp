#include "machine/conditions/canary.hpp"

#include <array>

#include "base/quantile.hpp"
#include "machine/conditions/local_workloads.hpp"
#include "platform/arch/core.hpp"
#include "platform/chain.hpp"
#include "platform/timer.hpp"

namespace rib {
namespace {

// Its lines lie far enough apart for no prefetcher to bring in the next, and on few pages, so that it waits
// for the caches and not for translations.
constexpr std::size_t canary_lines = 128;
constexpr std::size_t canary_stride = 5 * 64;
constexpr std::size_t canary_bytes = canary_lines * canary_stride;

}  // namespace

RealCanary::RealCanary(Cpu cpu)
    : cpu_(std::move(cpu)),
      ticks_per_ns_(measure_ticks_per_ns()),
      offsets_(chain_offsets(canary_lines, canary_lines, canary_stride, Pattern::random, 1)),
      data_(canary_bytes),
      first_link_(link_ring(data_.data(), offsets_)) {}

Canary::Times RealCanary::pass() const {
  const void* const first = first_link_;
  const auto entry = code_ ? code_->entry() : nullptr;
  const Ticks start = tick();
  keep(chase(first, canary_lines));
  const Ticks between = tick();
  if (entry != nullptr) entry();
  const Ticks end = entry != nullptr ? tick() : between;
  return {static_cast<double>(between - start) / ticks_per_ns_,
          static_cast<double>(end - between) / ticks_per_ns_};
}

void RealCanary::flush() const {
  for (const std::size_t offset : offsets_) {
    flush_line(data_.data() + offset);
    if (code_) flush_line(reinterpret_cast<const std::byte*>(code_->entry()) - offsets_.front() + offset);
  }
}

Canary::Reading RealCanary::after(const Trashing& trashing, int passes, int samples) {
  // The part of `all-chains` that needs no generated code.
  Stage stage = stage_of(registry_.find("data-chain"), {{"allocated", trashing.data_bytes},
                                                        {"accessed", trashing.data_bytes},
                                                        {"granularity", std::uint64_t{64}},
                                                        {"lanes", std::uint64_t{16}}});
  code_.reset();
  if (trashing.code_bytes > 0) {
    stage = stage_of(registry_.find("all-chains"), trashing.parameters());
    code_.emplace(canary_bytes, offsets_, Jump::direct);
  }
  LocalWorkload trasher(stage, cpu_, ".", ticks_per_ns_);
  std::array<std::vector<double>, 2> data_ns;
  std::array<std::vector<double>, 2> code_ns;
  trasher.run();
  for (std::size_t turn = 0; turn < 2 * static_cast<std::size_t>(samples); ++turn) {
    const std::size_t flushes = turn % 2;
    for (int i = 0; i < passes; ++i) keep(pass());
    // Before the trashing, so that the lines are all that differs: flushing would load their translations.
    if (flushes == 1) flush();
    trasher.run();
    const Times times = pass();
    data_ns.at(flushes).push_back(times.data_ns);
    code_ns.at(flushes).push_back(times.code_ns);
  }
  // Other tenants come and go, and evict the canary sooner. The quick samples show what the cache can keep.
  const auto quick = [](const std::vector<double>& times) { return quantile(times, 0.15); };
  return {{quick(data_ns[0]), quick(code_ns[0])}, {quick(data_ns[1]), quick(code_ns[1])}};
}

}  // namespace rib
