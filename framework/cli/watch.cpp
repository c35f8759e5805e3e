#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "plan/quantity.hpp"
#include "watch/driver.hpp"

namespace rib {
namespace {

int run_watch(const Arguments& arguments) {
  if (arguments.operands().empty() || arguments.passed_on().empty())
    throw InputError(
        "name the functions, and put the command after --, as in: rib watch setCommand -- redis-server");
  const auto parse_captures = [](std::string_view text) {
    const std::uint64_t captures = parse_count(text);
    if (captures < 1 || captures > most_runs)
      throw InputError(fmt::format("must be from 1 to {}", most_runs));
    return captures;
  };
  const BatchOptions options = request_of(arguments).batch;
  return watch::drive({arguments.operands(),
                       arguments.passed_on(),
                       {options.budget_ns, arguments.parsed("captures", parse_captures)}},
                      options, output_of(arguments, options.store));
}

}  // namespace

Command watch_command() {
  return {"watch",
          "FUNCTION... [options] -- COMMAND...",
          "Time functions inside a running program, and say how much slower than warm they are",
          {{"output,o", "STORE", "the store to add the answer to (default: results/rib.db)"},
           {"budget", "TIME",
            "answer after this long at the latest (default: when it is settled, or the program ends)"},
           {"captures", "N",
            "capture so many calls of each function, without rests, instead of stopping when it knows"},
           format_option(),
           {"plots", "DIR", "the folder for the picture (default: beside the store)"},
           {"png", "", "draw it as PNG instead of SVG"}},
          0,
          many_operands,
          run_watch,
          Command::AfterDashes::program};
}

}  // namespace rib
