#include "report/export.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace rib {
namespace {

int run_export(const Arguments& arguments) {
  const Format format = arguments.format(Format::csv);
  export_samples(std::cout, Store::open(arguments.operands()[0]), format);
  return 0;
}

}  // namespace

Command export_command() {
  return {"export",  "STORE [--format FORMAT]", "Print every sample", {format_option("csv")}, 1, 1,
          run_export};
}

}  // namespace rib
