#include "queueing/solutions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "report/sheet.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;

struct Outcome {
  std::int64_t customers = 0;
  Solution unshared;
  Solution shared;
  bool one_of_several = false;

  [[nodiscard]] bool is_extrapolated() const { return shared.is_extrapolated || unshared.is_extrapolated; }
  [[nodiscard]] bool has_two_states() const { return shared.has_two_states; }
  [[nodiscard]] std::string flags() const {
    std::vector<std::string> all;
    if (is_extrapolated()) all.emplace_back("extrapolated");
    if (one_of_several) all.emplace_back("several-solutions");
    if (has_two_states()) all.emplace_back("two-states");
    return join(all, " ");
  }
};

std::vector<Outcome> solve(const NetworkFile& file) {
  std::vector<Outcome> outcomes;
  for (const std::uint64_t customers : file.populations) {
    const std::vector<Solution> solutions = solve_shared(file.network, customers);
    for (const Solution& solution : solutions) {
      outcomes.push_back({static_cast<std::int64_t>(customers), solve_unshared(file.network, customers),
                          solution, solutions.size() > 1});
    }
  }
  return outcomes;
}

Table readable_table(const std::vector<Outcome>& outcomes) {
  Table table{{{"customers"},
               {"unshared /s"},
               {"shared /s"},
               {"bounds", Unit::ratio},
               {"unshared response", Unit::ns},
               {"shared response", Unit::ns},
               {"bounds", Unit::ns},
               {"notes"}}};
  const auto bounds = [](const Estimate& estimate, Unit unit) {
    return estimate.low < estimate.high ? format_interval(estimate, unit) : "";
  };
  for (const Outcome& outcome : outcomes) {
    const Solution& shared = outcome.shared;
    table.rows.push_back(
        {outcome.customers, number_cell(outcome.unshared.throughput_per_s.value),
         number_cell(shared.throughput_per_s.value), bounds(shared.throughput_per_s, Unit::none),
         number_cell(outcome.unshared.response_ns.value), number_cell(shared.response_ns.value),
         bounds(shared.response_ns, Unit::ns), shared.converged ? outcome.flags() : "did not converge"});
  }
  drop_empty_columns(table);
  return table;
}

Table full_table(const Network& network, const std::vector<Outcome>& outcomes) {
  Table table{{{"customers"},
               {"status"},
               {"iterations"},
               {"throughput_per_s"},
               {"throughput_per_s_low"},
               {"throughput_per_s_high"},
               {"response_ns"},
               {"response_ns_low"},
               {"response_ns_high"},
               {"unshared_throughput_per_s"},
               {"unshared_response_ns"},
               {"flags"}}};
  for (const Station& station : network.stations) {
    for (const char* const suffix : {".queue", ".degree", ".service_ns"})
      table.columns.push_back({station.name + suffix});
  }
  for (const Outcome& outcome : outcomes) {
    const Solution& shared = outcome.shared;
    Row& row =
        table.rows.emplace_back(Row{outcome.customers, std::string(shared.converged ? "ok" : "not-converged"),
                                    static_cast<std::int64_t>(shared.iterations)});
    for (const Estimate& estimate : {shared.throughput_per_s, shared.response_ns})
      row.insert(row.end(),
                 {number_cell(estimate.value), number_cell(estimate.low), number_cell(estimate.high)});
    row.insert(row.end(), {number_cell(outcome.unshared.throughput_per_s.value),
                           number_cell(outcome.unshared.response_ns.value), outcome.flags()});
    for (const Solution::AtStation& at : shared.stations)
      row.insert(row.end(), {at.queue, at.degree, at.service_ns});
    row.resize(table.columns.size());
  }
  return table;
}

}  // namespace

int print_solutions(const NetworkFile& file, Format format) {
  const std::vector<Outcome> outcomes = solve(file);
  write_table(std::cout,
              is_for_people(format) ? readable_table(outcomes) : full_table(file.network, outcomes), format);
  std::cout.flush();
  if (std::ranges::any_of(outcomes, &Outcome::is_extrapolated)) {
    std::cerr << "extrapolated: A degree of usage lies outside those measured, so the nearest one's time "
                 "stands in. Measure a wider sweep.\n";
  }
  if (std::ranges::any_of(outcomes, &Outcome::one_of_several)) {
    std::cerr
        << "several-solutions: The network settles in one state from empty queues and in another from full "
           "ones. Each has a row.\n";
  }
  if (std::ranges::any_of(outcomes, &Outcome::has_two_states)) {
    std::cerr
        << "two-states: A processor stays either lightly or heavily loaded for long stretches. The row is "
           "the mean over a very long time, and a short test may meet only one state.\n";
  }
  int status = 0;
  for (const Outcome& outcome : outcomes) {
    if (outcome.shared.converged) continue;
    fmt::print(stderr, "rib: with {} the model did not converge in {}; raise iterations\n",
               counted(static_cast<std::size_t>(outcome.customers), "customer"),
               counted(outcome.shared.iterations, "iteration"));
    status = 1;
  }
  return status;
}

}  // namespace rib
