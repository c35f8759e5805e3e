#include <iostream>
#include <sstream>

#include "base/output.hpp"
#include "cli/commands.hpp"
#include "queueing/degree.hpp"
#include "queueing/models.hpp"

namespace rib {
namespace {

int run_model(const Arguments& arguments) {
  const Format format = arguments.format(Format::json);
  ModelOptions options{.degree_column = arguments.text("degree"),
                       .per_operation = arguments.has("per-op"),
                       .selected = arguments.text("select")};
  for (const std::string& text : arguments.all("at")) options.degrees.push_back(parse_degree(text));
  const std::vector<ExperimentSummary> summaries =
      summarise(Store::open(arguments.operands()[0]), calibration_of(arguments));
  const auto output = arguments.text("output");
  if (output) declare_output(*output);
  std::ostringstream text;
  write_tables(text, model_tables(summaries, options, is_for_people(format)), format);
  if (output) {
    write_output(*output, text.str());
  } else {
    std::cout << text.str();
  }
  return 0;
}

}  // namespace

Command model_command() {
  return {"model",
          "STORE [-o FILE.json] [options]",
          "Turn sweeps into models of duration against degree of usage",
          {{"output,o", "FILE", "where to write (default: standard output)"},
           {"degree", "COLUMN", "the parameter that is the degree of usage, such as measure.count"},
           {"select", "NAME", "give only this model"},
           {"at", "DEGREE", "give the duration at this degree, not at those measured", true},
           {"per-op", "", "model one operation, not one call"},
           calibration_option(),
           format_option("json")},
          1,
          1,
          run_model};
}

}  // namespace rib
