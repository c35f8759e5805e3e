#include "cli/commands.hpp"
#include "queueing/solutions.hpp"

namespace rib {
namespace {

int run_solve(const Arguments& arguments) {
  const Format format = arguments.format();
  return print_solutions(read_network_file(arguments.operands()[0]), format);
}

}  // namespace

Command solve_command() {
  return {"solve",
          "FILE [--format FORMAT]",
          "Solve a queueing network whose service times depend on sharing",
          {format_option()},
          1,
          1,
          run_solve};
}

}  // namespace rib
