#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/sheet.hpp"
#include "stats/profile_summary.hpp"
#include "stats/summary.hpp"

namespace rib {

/// Every column, for programs.
Table summary_table(std::span<const ExperimentSummary> summaries,
                    std::span<const ProfileSummary> profiles = {});
/// One experiment, for people: what all rows share is in the caption, and empty columns are left out.
Table readable_summary(const ExperimentSummary& summary);

/// "FFT.3 on host-1a2b3c, variant 0123456789".
std::string title_of(const ExperimentRecord& experiment);
/// The advice for each flag that a table for these readers shows.
std::vector<std::string> flag_notes(std::span<const ExperimentSummary> summaries, bool for_people = true);

/// A row for each of an answer's rows, for programs.
Table answers_table(std::span<const AnswerRecord> answers);
/// "rib sensitivity of fft, on host-1a2b3c at 2026-01-01T00:00:00Z".
std::string title_of(const AnswerRecord& answer);

}  // namespace rib
