#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "report/attachments.hpp"
#include "report/experiment_charts.hpp"
#include "report/gnuplot.hpp"
#include "report/probe_report.hpp"
#include "report/profile_report.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

int run_plot(const Arguments& arguments) {
  const std::string format = name_key(arguments.text("format").value_or("svg"));
  if (format != "svg" && format != "png") throw InputError("--format: a picture is svg or png");
  const fs::path path = arguments.operands()[0];
  const Store store = Store::open(path);
  const fs::path folder = arguments.text("output").value_or(plots_beside(path));
  require_writable_file(folder / "plot.gp");

  std::vector<Chart> charts;
  for (const ExperimentSummary& summary : summarise(store, calibration_of(arguments))) {
    const std::vector<Chart> own = experiment_charts(summary);
    if (own.size() == most_charts) {
      std::cerr << one_line(fmt::format(
                       "rib: warning: {} gets only its first {} pictures; rib summary has every point",
                       summary.experiment.name, most_charts))
                << '\n';
    }
    charts.insert(charts.end(), own.begin(), own.end());
  }
  for (const AnswerRecord& answer : store.answers())
    std::ranges::move(pictures_of(answer), std::back_inserter(charts));
  std::ranges::move(probe_charts(latest_probes(store.probes())), std::back_inserter(charts));
  for (const ProfileSummary& profile : summarise_profiles(ProfileStore(store).runs())) {
    std::ranges::move(profile_charts(profile), std::back_inserter(charts));
  }
  if (charts.empty()) throw InputError(path.native() + " holds no measured point to draw");
  for (const fs::path& picture : write_charts(charts, folder, format)) std::cout << picture.native() << '\n';
  return 0;
}

}  // namespace

Command plot_command() {
  return {"plot",
          "STORE [-o DIR] [--format svg|png]",
          "Draw the results, keeping each gnuplot script and its data",
          {{"output,o", "DIR", "the folder for the pictures (default: beside the store)"},
           {"format", "FORMAT", "svg or png (default: svg)"},
           calibration_option()},
          1,
          1,
          run_plot};
}

}  // namespace rib
