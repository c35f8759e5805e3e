#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "plan/quantity.hpp"
#include "report/compare_table.hpp"

namespace rib {
namespace {

template <class Test>
std::size_t count_points(const Comparison& comparison, Test test) {
  return static_cast<std::size_t>(std::ranges::count_if(comparison.points, test));
}

/// Says why, if the comparison must fail a CI job.
bool fails(const Comparison& comparison, double allowed) {
  const std::size_t slower = count_points(comparison, [&](const ComparedPoint& point) {
    return point.difference.ratio.low > 1 && point.difference.ratio.value > 1 + allowed;
  });
  const std::size_t failed = count_points(comparison, [](const ComparedPoint& point) {
    return point.new_row != nullptr && point.new_row->status == status::failed;
  });
  if (slower > 0)
    std::cerr << fmt::format("rib: {} slower by more than {:g}%\n", counted(slower, "point"), 100 * allowed);
  if (failed > 0) std::cerr << fmt::format("rib: {} failed in the new store\n", counted(failed, "point"));
  return slower + failed > 0;
}

int run_compare(const Arguments& arguments) {
  const Format format = arguments.format();
  const auto allowed = arguments.parsed("fail-above", parse_percentage);
  const std::vector<ExperimentSummary> before = summarise(Store::open(arguments.operands()[0]));
  const std::vector<ExperimentSummary> after = summarise(Store::open(arguments.operands()[1]));
  const Comparison comparison = compare(before, after);
  if (count_points(comparison, [](const ComparedPoint& point) {
        return point.old_row != nullptr && point.new_row != nullptr;
      }) == 0) {
    throw InputError(
        "the stores have no point in common; points are paired by experiment name, phase and parameters");
  }
  if (allowed && count_points(comparison, [](const ComparedPoint& point) {
                   return point.difference.ratio.has_interval();
                 }) == 0) {
    throw InputError("--fail-above could never fail: no point has two runs in both stores");
  }

  if (is_for_people(format)) {
    for (const Table& table : readable_comparison(comparison)) {
      write_table(std::cout, table, format);
      std::cout << '\n' << std::flush;
    }
  } else {
    write_table(std::cout, compare_table(comparison), format);
  }
  for (const std::string& note : comparison.notes) std::cerr << one_line(note) << '\n';
  std::vector<std::string> tally;
  for (const std::string_view name : {verdict::slower, verdict::faster, verdict::same, verdict::unclear}) {
    const auto has_it = [&](const ComparedPoint& point) {
      return verdict_of(point.difference.ratio) == name;
    };
    tally.push_back(fmt::format("{} {}", count_points(comparison, has_it), name));
  }
  std::cerr << join(tally, ", ") << '\n';
  return allowed && fails(comparison, *allowed) ? 1 : 0;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "OLD NEW [--fail-above P%]",
          "Say which points became slower or faster",
          {{"fail-above", "P%", "exit with 1 if a point is surely slower, by more than this, or failed"},
           format_option()},
          2,
          2,
          run_compare};
}

}  // namespace rib
