#include "study/sweeps.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/probe_report.hpp"
#include "report/summary_table.hpp"
#include "stats/precision.hpp"

namespace rib {
namespace {

std::vector<ExperimentSummary> summarise_agenda(const Store& store, const Agenda& agenda,
                                                std::span<const Store::Ids> ids, std::int64_t after) {
  std::vector<ExperimentSummary> summaries;
  for (ExperimentRecord record : agenda.records) {
    record.id = ids[summaries.size()].experiment;
    summaries.push_back(summarise(store, record, after));
  }
  return summaries;
}

}  // namespace

Runs first_runs_of(const Agenda& agenda, const SweepOptions& options) {
  if (!options.precision) return runs_of_shard(agenda.plans, options.shard);
  return first_runs(agenda.plans, std::vector<std::uint64_t>(agenda.plans.size(), pilot_runs));
}

std::vector<ExperimentSummary> measure_sweeps(Batch& batch, const Agenda& agenda,
                                              const SweepOptions& options) {
  const std::vector<Store::Ids> ids = batch.measure(agenda, first_runs_of(agenda, options));
  if (options.precision && !batch.must_stop()) {
    std::vector<std::uint64_t> runs;
    for (const ExperimentSummary& pilot :
         summarise_agenda(batch.store(), agenda, ids, batch.earlier_measurement())) {
      runs.push_back(runs_for_precision(pilot.rows, *options.precision));
      batch.say(fmt::format(
          "{}: the pilot asks for {} runs in all{}", pilot.experiment.name, runs.back(),
          runs.back() == most_precision_runs ? " or more; that is the limit, so it may fall short" : ""));
    }
    batch.measure(agenda, first_runs(agenda.plans, runs));
  }
  std::vector<ExperimentSummary> summaries = summarise_agenda(batch.store(), agenda, ids, 0);
  renew_summary_table(batch.store(), summaries);
  batch.throw_if_stopped();
  return summaries;
}

void renew_summary_table(Store& store, std::span<const ExperimentSummary> known) {
  for (const ExperimentRecord& experiment : store.experiments()) {
    const auto found = std::ranges::find(known, experiment.id,
                                         [](const ExperimentSummary& one) { return one.experiment.id; });
    if (found == known.end() && store.has_summary(experiment.id)) continue;
    const Table table =
        found != known.end() ? summary_table({&*found, 1}) : summary_table({{summarise(store, experiment)}});
    store.set_summary(experiment.id, table.columns, table.rows);
  }
  if (store.has_summary(std::nullopt)) return;
  const Table probes = probe_rows(latest_probes(store.probes()));
  if (!probes.rows.empty()) store.set_summary(std::nullopt, probes.columns, probes.rows);
}

void merge_stores(std::vector<std::filesystem::path> sources, const std::filesystem::path& output) {
  std::erase_if(sources, [](const std::filesystem::path& source) {
    if (!std::filesystem::exists(source)) Store::open(source);  // which says so
    if (Store::open_if_any(source)) return false;
    fmt::print(stderr, "rib: warning: {} is empty, and is left out\n", one_line(source.native()));
    return true;
  });
  if (sources.empty()) throw InputError("there is nothing to merge");
  Store store = Store::open_or_create(output);
  std::int64_t added = 0;
  for (const auto& source : sources) added += store.merge(source);
  renew_summary_table(store);
  fmt::print(stderr, "Added {} from {} to {}\n", counted(static_cast<std::size_t>(added), "new measurement"),
             counted(sources.size(), "store"), output.native());
}

}  // namespace rib
