#pragma once

#include <span>

#include "analysis/summary.hpp"
#include "cli/arguments.hpp"

namespace rib {

Command compare_command();
Command doctor_command();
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

/// Tables on standard output, and what their flags mean on standard error.
void print_summaries(std::span<const ExperimentSummary> summaries, Format format);
/// Checks every source, then adds each to `output`.
void merge_stores(const std::vector<std::filesystem::path>& sources, const std::filesystem::path& output);

}  // namespace rib
