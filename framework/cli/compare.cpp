#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "report/compare_table.hpp"
#include "report/probe_report.hpp"
#include "report/union_columns.hpp"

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
  const Store old_store = Store::open(arguments.operands()[0]);
  const Store new_store = Store::open(arguments.operands()[1]);
  const Results before = results_of(old_store);
  const Results after = results_of(new_store);
  const Comparison comparison = compare(before, after, criteria, former_names(arguments));
  const bool has_pairs = std::ranges::any_of(comparison.rows, &ComparedRow::is_in_both);
  std::vector<Table> probes = compare_probes(latest_probes(old_store.probes()),
                                             latest_probes(new_store.probes()), is_for_people(format));
  if (!has_pairs && (probes.empty() || criteria.fail_above)) {
    throw InputError(
        fmt::format("the stores have no point in common{}; points are paired by experiment name, phase and "
                    "parameters, and "
                    "profiles by their --name; --pair OLD=NEW pairs an experiment that was renamed",
                    probes.empty() ? "" : ", and --fail-above does not judge probes"));
  }
  std::vector<Table> tables =
      compare_tables(comparison, criteria.fail_above.has_value(), is_for_people(format));
  for (Table& table : probes) {
    if (is_for_people(format) || tables.empty()) tables.emplace_back().caption = table.caption;
    append_rows(tables.back(), std::move(table));
  }
  write_tables(std::cout, tables, format);
  if (!comparison.rows.empty()) print_notes(compare_notes(comparison, criteria));
  return criteria.fail_above ? exit_status_of(comparison.gate()) : 0;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "OLD NEW [--fail-above P%]",
          "Say which points became slower or faster, and set probes side by side",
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
