#include "stats/counts.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.hpp"

namespace rib {
namespace {

using Inputs = std::span<const double>;

/// One name counts different things on these.
enum class CpuDesign { intel, other_x86, arm };

CpuDesign design_of(const MachineRecord& machine) {
  if (machine.architecture == "aarch64") return CpuDesign::arm;
  return lower_case(machine.cpu_model).find("intel") != std::string::npos ? CpuDesign::intel
                                                                          : CpuDesign::other_x86;
}

struct Formula {
  std::vector<std::string> figures;
  std::vector<std::string> quantities;
  std::function<std::vector<double>(Inputs)> apply;
};

double share(double part, double whole) { return whole > 0 ? part / whole : unknown; }

Formula ratio(const char* figure, const char* part, const char* whole) {
  return {{figure}, {part, whole}, [](Inputs n) { return std::vector{share(n[0], n[1])}; }};
}

Formula per_thousand_instructions(const char* figure, const char* part) {
  return {{figure}, {part, "instructions"}, [](Inputs n) { return std::vector{share(1000 * n[0], n[1])}; }};
}

Formula ratio_from_hits(const char* figure, const char* misses, const char* hits) {
  return {{figure}, {misses, hits}, [](Inputs n) { return std::vector{share(n[0], n[0] + n[1])}; }};
}

/// For a count that is no part of the other. The ratio stays empty, and the quotient gets a name that is
/// true.
Formula no_ratio(const char* figure, const char* quotient, const char* dividend, const char* divisor) {
  return {{figure, quotient}, {dividend, divisor}, [](Inputs n) {
            return std::vector{unknown, share(n[0], n[1])};
          }};
}

// Top-down analysis asks what became of each slot in which the core could have issued an operation.
std::vector<double> four_wide_shares(double slots, Inputs n) {
  const auto [undelivered, issued, retired, recovering] = std::array{n[1], n[2], n[3], n[4]};
  const double wasted = issued - retired + 4 * recovering;
  return {share(retired, slots), share(wasted, slots), share(undelivered, slots),
          share(slots - retired - wasted - undelivered, slots)};
}

std::vector<double> four_wide_intel(Inputs n) { return four_wide_shares(4 * n[0], n); }

// While its sibling runs, a thread has the slots of every second cycle.
std::vector<double> four_wide_intel_with_sibling(Inputs n) {
  const auto [cycles, ticks_alone, ticks] = std::array{n[0], n[5], n[6]};
  // The two may come from different passes, so the part can exceed the whole.
  const double alone = std::min(share(ticks_alone, ticks), 1.0);
  return four_wide_shares(2 * cycles * (1 + alone), n);
}

std::vector<double> slot_counting_intel(Inputs n) {
  const auto [slots, backend, undelivered, dropped, retired] = std::array{n[0], n[1], n[2], n[3], n[4]};
  const double frontend = undelivered - dropped;
  return {share(retired, slots), share(slots - retired - frontend - backend, slots), share(frontend, slots),
          share(backend, slots)};
}

// Ice Lake's count of the back end's slots lacks one cycle, of five slots, for each clear.
std::vector<double> ice_lake(Inputs n) {
  const auto [backend, clears] = std::array{n[1], n[5]};
  return slot_counting_intel(std::array{n[0], backend + 5 * clears, n[2], n[3], n[4]});
}

// What is missing from a sum of 1 went to the sibling thread.
std::vector<double> six_wide_amd(Inputs n) {
  const auto [cycles, undelivered, backend, dispatched, retired] = std::array{n[0], n[1], n[2], n[3], n[4]};
  const double slots = 6 * cycles;
  return {share(retired, slots), share(dispatched - retired, slots), share(undelivered, slots),
          share(backend, slots)};
}

/// Of those that give one figure, the first whose counts are there is used.
std::vector<Formula> make_formulas(CpuDesign design) {
  const bool intel = design == CpuDesign::intel;
  // Intel counts the lines that come into the L1d and the L2, also for stores and prefetches.
  const auto cache = [&](const char* figure, const char* fills, const char* misses, const char* accesses) {
    return intel ? no_ratio(figure, fills, misses, accesses) : ratio(figure, misses, accesses);
  };
  // These are the misses of every kind of branch, but only the conditional branches.
  const auto unlike_branches = [](const char* misses) {
    return no_ratio("branch_miss_ratio", "branch_misses_per_conditional", misses, "PAPI_BR_CN");
  };
  const std::vector<std::string> topdown = {"retiring", "bad_speculation", "frontend_bound", "backend_bound"};
  return {ratio("ipc", "instructions", "cycles"),
          ratio("branch_miss_ratio", "branch-misses", "branches"),
          intel ? ratio("branch_miss_ratio", "PAPI_BR_MSP", "PAPI_BR_CN") : unlike_branches("PAPI_BR_MSP"),
          unlike_branches("branch-misses"),
          ratio("cache_miss_ratio", "cache-misses", "cache-references"),
          ratio("l1d_miss_ratio", "retired-load-misses", "L1-dcache-loads"),
          cache("l1d_miss_ratio", "l1d_fills_per_load", "L1-dcache-load-misses", "L1-dcache-loads"),
          cache("l1d_miss_ratio", "l1d_fills_per_access", "PAPI_L1_DCM", "PAPI_L1_DCA"),
          ratio("l1i_miss_ratio", "L1-icache-load-misses", "L1-icache-loads"),
          ratio("l1i_miss_ratio", "PAPI_L1_ICM", "PAPI_L1_ICA"),
          cache("l2_miss_ratio", "l2_fills_per_access", "PAPI_L2_TCM", "PAPI_L2_TCA"),
          cache("l2_miss_ratio", "l2_fills_per_access", "PAPI_L2_DCM", "PAPI_L2_DCA"),
          ratio("llc_miss_ratio", "LLC-load-misses", "LLC-loads"),
          ratio("llc_miss_ratio", "PAPI_L3_TCM", "PAPI_L3_TCA"),
          ratio("dtlb_miss_ratio", "dTLB-load-misses", "dTLB-loads"),
          // On x86-64, iTLB-loads counts the hits in the second level, and iTLB-load-misses its misses.
          (design == CpuDesign::arm ? ratio : ratio_from_hits)("itlb_miss_ratio", "iTLB-load-misses",
                                                               "iTLB-loads"),
          per_thousand_instructions("dtlb_mpki", "dTLB-load-misses"),
          per_thousand_instructions("itlb_mpki", "iTLB-load-misses"),
          {topdown,
           {"cycles", "undelivered", "issued", "retired", "recovering", "ticks-alone", "ticks"},
           four_wide_intel_with_sibling},
          {topdown, {"cycles", "undelivered", "issued", "retired", "recovering"}, four_wide_intel},
          {topdown, {"slots", "backend-slots", "undelivered", "dropped", "retired", "clears"}, ice_lake},
          {topdown, {"slots", "backend-slots", "undelivered", "dropped", "retired"}, slot_counting_intel},
          {topdown, {"cycles", "undelivered", "backend-slots", "dispatched", "retired"}, six_wide_amd}};
}

const std::vector<Formula>& formulas(CpuDesign design) {
  static const std::array all = {make_formulas(CpuDesign::intel), make_formulas(CpuDesign::other_x86),
                                 make_formulas(CpuDesign::arm)};
  return all.at(static_cast<std::size_t>(design));
}

std::size_t index_of(const ExperimentRecord& experiment, const std::string& figure) {
  return static_cast<std::size_t>(std::ranges::find(experiment.figures, figure) - experiment.figures.begin());
}

}  // namespace

std::vector<std::pair<std::string, double>> derive_figures(const std::map<std::string, double>& counts,
                                                           const MachineRecord& machine) {
  const CpuDesign design = design_of(machine);
  std::vector<std::pair<std::string, double>> figures;
  // Only counts of one scope go into a figure.
  for (const std::string scope : {":u", ":k", ":uk"}) {
    for (const Formula& formula : formulas(design)) {
      std::vector<double> inputs;
      for (const std::string& quantity : formula.quantities) {
        if (const auto found = counts.find(quantity + scope); found != counts.end())
          inputs.push_back(found->second);
      }
      if (inputs.size() < formula.quantities.size()) continue;
      const std::vector<double> values = formula.apply(inputs);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::string name = formula.figures[i] + (scope == ":u" ? "" : scope);
        if (std::ranges::none_of(figures, [&](const auto& figure) { return figure.first == name; }))
          figures.emplace_back(name, values[i]);
      }
    }
  }
  return figures;
}

std::vector<std::string> count_figures(const ExperimentRecord& experiment) {
  std::vector<std::string> names;
  std::map<std::string, double> counts;
  for (const CounterRecord& counter : experiment.counters) {
    names.insert(names.end(), {counter.name + "_per_op", counter.name + "_baseline"});
    counts.emplace(counter.quantity, unknown);
  }
  for (const auto& [name, value] : derive_figures(counts, experiment.machine)) names.push_back(name);
  return names;
}

void reduce_counts(const Store& store, const MeasurementRecord& measurement, const std::string& phase,
                   const ExperimentRecord& experiment, RunResult& run) {
  if (experiment.counters.empty()) return;
  std::map<std::int64_t, std::vector<double>> operations;  // by pass
  for (const SeriesRecord& series : measurement.series) {
    if (series.pass == 1 || series.phase != phase || series.arm != arm::measured) continue;
    std::vector<double> ticks;
    store.visit_samples(series, [&](const Sample& sample) {
      ticks.push_back(static_cast<double>(sample.ticks));
      operations[series.pass].push_back(static_cast<double>(sample.operations));
    });
    run.counted_ns.push_back(median(std::move(ticks)) / measurement.worker.ticks_per_ns);
  }

  std::map<std::string, double> counts;
  for (const CounterRecord& counter : experiment.counters) {
    const auto values = [&](std::string_view role, const std::string& name) {
      const SeriesRecord* const series = find_series(measurement, phase, role, counter.pass);
      return series != nullptr ? store.values(*series, name) : std::vector<double>();
    };
    const std::vector<double> measured = values(arm::measured, counter.name);
    const std::string bracket = counter.name + "_bracket";
    run.figures.at(index_of(experiment, counter.name)) = median(measured);
    run.figures.at(index_of(experiment, bracket)) = median(values(arm::measured, bracket));
    run.figures.push_back(median_ratio(measured, operations[counter.pass]));
    run.figures.push_back(median(values(arm::baseline, counter.name)));
    counts.emplace(counter.quantity, median(measured));
  }
  for (const auto& [name, value] : derive_figures(counts, experiment.machine)) run.figures.push_back(value);
}

bool bracket_weighs_on_counts(const PointSummary& row, const ExperimentRecord& experiment) {
  return std::ranges::any_of(experiment.counters, [&](const CounterRecord& counter) {
    const auto value = [&](const char* suffix) {
      return row.figures.at(index_of(experiment, counter.name + suffix)).value;
    };
    return value("_bracket") > 0.05 * std::fmin(value(""), value("_baseline"));
  });
}

bool counters_change_time(const PointSummary& row) {
  for (std::size_t pass = 0; !row.runs.empty() && pass < row.runs.front().counted_ns.size(); ++pass) {
    std::vector<double> ratios;
    ratios.reserve(row.runs.size());
    for (const RunResult& run : row.runs) ratios.push_back(share(run.counted_ns.at(pass), run.ns));
    const Estimate change = geometric_estimate(ratios);
    const bool is_chance = change.has_interval() && change.low < 1 && change.high > 1;
    const double least_ns = std::max(0.1 * row.ns.value, 2 * row.runs.front().step_ns);
    if (!is_chance && std::abs(change.value - 1) * row.ns.value > least_ns) return true;
  }
  return false;
}

}  // namespace rib
