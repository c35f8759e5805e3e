#pragma once

#include <span>

#include "cli/arguments.hpp"
#include "report/print.hpp"
#include "stats/compare.hpp"

namespace rib {

Command ab_command();
Command bench_command();
Command compare_command();
Command doctor_command();
Command explain_command();
Command export_command();
Command list_command();
Command merge_command();
Command model_command();
Command plot_command();
Command predict_command();
Command probe_command();
Command profile_command();
Command report_command();
Command run_command();
Command sensitivity_command();
Command solve_command();
Command submit_command();
Command summary_command();
Command watch_command();

inline Option calibration_option() {
  return {"calibration", "", "also take the experiments by which rib predict measures its own instruments"};
}
inline Calibration calibration_of(const Arguments& arguments) {
  return arguments.has("calibration") ? Calibration::included : Calibration::left_out;
}

/// Tables on standard output, and what their flags mean on standard error.
void print_results(const Results& results, Format format);

}  // namespace rib
