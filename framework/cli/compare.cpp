#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "report/compare_table.hpp"

namespace rib {
namespace {

FormerNames former_names(const Arguments& arguments) {
  FormerNames names;
  for (const std::string& pair : arguments.all("pair")) {
    const std::size_t sign = pair.find('=');
    if (sign == std::string::npos) throw InputError("--pair: write the old name, = and the new one");
    if (!names.emplace(pair.substr(sign + 1), pair.substr(0, sign)).second)
      throw InputError(fmt::format("--pair: '{}' is paired twice", one_line(pair.substr(sign + 1))));
  }
  return names;
}

int run_compare(const Arguments& arguments) {
  const Format format = arguments.format();
  const Criteria criteria = criteria_of(arguments);
  const Results before = results_of(Store::open(arguments.operands()[0]));
  const Results after = results_of(Store::open(arguments.operands()[1]));
  const Comparison comparison = compare(before, after, criteria, former_names(arguments));
  if (std::ranges::none_of(comparison.rows, &ComparedRow::is_in_both)) {
    throw InputError(
        "the stores have no point in common; points are paired by experiment name, phase and parameters, and "
        "profiles by their --name; --pair OLD=NEW pairs an experiment that was renamed");
  }
  write_tables(std::cout, compare_tables(comparison, criteria.fail_above.has_value(), is_for_people(format)),
               format);
  print_notes(comparison.notes);
  std::vector<std::string> tally;
  for (const std::string_view name : {verdict::slower, verdict::faster, verdict::same, verdict::unclear}) {
    const auto has_it = [&](const ComparedRow& row) { return row.judgement.verdict == name; };
    tally.push_back(fmt::format("{} {}", std::ranges::count_if(comparison.rows, has_it), name));
  }
  print_notes({join(tally, ", ")});
  const auto is_unclear = [&](const ComparedRow& row) {
    return row.experiment != nullptr && row.is_in_both() && row.judgement.verdict == verdict::unclear;
  };
  if (std::ranges::any_of(comparison.rows, is_unclear))
    print_notes(
        {"If you have both versions of the code, rib ab lets them take turns, and so resolves far smaller "
         "changes."});
  if (!criteria.fail_above) return 0;
  const auto rows = [&](auto test) {
    return static_cast<std::size_t>(std::ranges::count_if(
        comparison.rows, [&](const ComparedRow& row) { return row.counts() && test(row); }));
  };
  const std::size_t failed = rows([](const ComparedRow& row) { return row.failed; });
  const std::size_t above =
      rows([](const ComparedRow& row) { return row.judgement.gate == Gate::failed; }) - failed;
  const std::size_t open = rows([](const ComparedRow& row) { return row.judgement.gate == Gate::open; });
  const double percent = 100 * *criteria.fail_above;
  if (above > 0)
    print_notes({fmt::format("rib: {} slower by more than {:g}%", counted(above, "point"), percent)});
  if (failed > 0) print_notes({fmt::format("rib: {} failed in the new store", counted(failed, "point"))});
  if (open > 0)
    print_notes({fmt::format("rib: {} could not be judged against {:g}%", counted(open, "point"), percent)});
  return exit_status_of(comparison.gate());
}

}  // namespace

Command compare_command() {
  return {"compare",
          "OLD NEW [--fail-above P%]",
          "Say which points became slower or faster",
          {{"fail-above", "P%",
            "exit with 1 if a point failed or is slower by more than this, or 3 if that stays open"},
           resolve_option(),
           {"pair", "OLD=NEW", "compare an experiment of the old store with one of another name in the new",
            true},
           format_option()},
          2,
          2,
          run_compare};
}

}  // namespace rib
