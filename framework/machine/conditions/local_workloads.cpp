#include "machine/conditions/local_workloads.hpp"

#include <algorithm>
#include <memory>

#include "base/files.hpp"
#include "base/units.hpp"
#include "platform/memory.hpp"
#include "platform/timer.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

/// Of the sample's last phase.
double value_of(const detail::Ledger& ledger, const std::string& figure) {
  if (figure.empty()) {
    const detail::Tally& tally = ledger.tallies.back();
    return static_cast<double>(tally.ticks) / ledger.ticks_per_ns / static_cast<double>(tally.operations);
  }
  const std::vector<Figure>& figures = ledger.declaration.figures;
  const auto from_end =
      static_cast<std::size_t>(figures.end() - std::ranges::find(figures, figure, &Figure::name));
  return ledger.figures.at(ledger.figures.size() - from_end);
}

}  // namespace

LocalWorkload::LocalWorkload(const Stage& stage, const Cpu& cpu, const fs::path& scratch, double ticks_per_ns)
    : other_core_(cpu.other_core), folder_(nearest_existing(scratch)) {
  constexpr std::uint64_t seed = 1;
  const Needs needs = stage.type->needs({stage.values, stage.role(), seed, folder_});
  if (needs.memory_bytes > available_memory_bytes())
    throw Skip("needs " + format_bytes(static_cast<double>(needs.memory_bytes)) + " of memory");
  if (needs.disk_bytes > 0) {
    Scratch::clear_abandoned(scratch);
    folder_ = scratch_.emplace(scratch).path();
  }
  instance_.emplace(stage, seed, static_cast<detail::Host&>(*this), ticks_per_ns);
}

LocalWorkloads::LocalWorkloads(Cpu cpu, fs::path scratch)
    : cpu_(std::move(cpu)), scratch_(std::move(scratch)), ticks_per_ns_(measure_ticks_per_ns()) {}

std::function<double()> LocalWorkloads::start(const probe::CostSource& source) {
  const Stage stage = stage_of(registry_.find(source.workload), source.parameters);
  return [workload = std::make_shared<LocalWorkload>(stage, cpu_, scratch_, ticks_per_ns_),
          figure = source.figure] { return value_of(workload->run(), figure); };
}

}  // namespace rib
