#include "report/export.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace rib {
namespace {

int run_export(const Arguments& arguments) {
  const Format format = arguments.format(Format::csv);
  const Store store = Store::open(arguments.operands()[0]);
  const ProfileStore profiles(store);
  export_samples(std::cout, store, format, &profiles);
  return 0;
}

}  // namespace

Command export_command() {
  return {"export",
          "STORE [--format FORMAT]",
          "Print every sample, and every probe with its curves",
          {format_option("csv")},
          1,
          1,
          run_export};
}

}  // namespace rib
