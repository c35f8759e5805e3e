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
  print_notes(compare_notes(comparison, criteria));
  return criteria.fail_above ? exit_status_of(comparison.gate()) : 0;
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
