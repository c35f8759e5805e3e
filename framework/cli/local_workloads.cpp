#include "cli/local_workloads.hpp"

#include <algorithm>
#include <memory>

#include "base/files.hpp"
#include "base/units.hpp"
#include "platform/memory.hpp"
#include "platform/timer.hpp"
#include "run/instance.hpp"
#include "run/scratch.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

/// A workload with all that it borrows.
class LocalWorkload : detail::Host {
 public:
  LocalWorkload(const Stage& stage, const Cpu& cpu, const fs::path& scratch, double ticks_per_ns)
      : other_core_(cpu.other_core), folder_(nearest_existing(scratch)) {
    constexpr std::uint64_t seed = 1;
    const Needs needs = stage.type->registration->needs(stage.setup(seed, *this));
    if (needs.memory_bytes > available_memory_bytes()) {
      throw Skip("needs " + format_bytes(static_cast<double>(needs.memory_bytes)) + " of memory");
    }
    if (needs.disk_bytes > 0) {
      Scratch::clear_abandoned(scratch);
      folder_ = scratch_.emplace(scratch).path();
    }
    instance_.emplace(stage, seed, static_cast<detail::Host&>(*this), ticks_per_ns);
  }

  const detail::Ledger& run() { return instance_->run(); }

 private:
  fs::path scratch() override { return folder_; }
  std::optional<std::string> recall(std::string_view /*key*/) override { return std::nullopt; }
  void remember(std::string_view /*key*/, std::string_view /*value*/) override {}
  void warn(std::string_view /*flag*/) override {}
  std::optional<int> other_core() override { return other_core_; }

  std::optional<int> other_core_;
  fs::path folder_;
  std::optional<Scratch> scratch_;
  std::optional<Instance> instance_;
};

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

LocalWorkloads::LocalWorkloads(Cpu cpu, fs::path scratch)
    : cpu_(std::move(cpu)), scratch_(std::move(scratch)), ticks_per_ns_(measure_ticks_per_ns()) {}

std::function<double()> LocalWorkloads::start(const probe::CostSource& source) {
  Stage stage{"measure", &registry_.find(source.workload)};
  for (const Parameter& parameter : stage.type->declaration.parameters) {
    const auto given = source.parameters.find(parameter.name);
    stage.values.push_back(given != source.parameters.end() ? given->second : parameter.default_value);
  }
  return [workload = std::make_shared<LocalWorkload>(stage, cpu_, scratch_, ticks_per_ns_),
          figure = source.figure] { return value_of(workload->run(), figure); };
}

}  // namespace rib
