#pragma once

// The tables and pictures of profiles.

#include <span>
#include <string>
#include <vector>

#include "report/chart.hpp"
#include "report/sheet.hpp"
#include "stats/profile_summary.hpp"
#include "store/profile_store.hpp"

namespace rib {

/// Adds their rows with every column, for programs.
void describe_profiles(Sheet& sheet, std::span<const ProfileSummary> summaries);
/// For people: a caption about the program, and then a table for each kind, with its worst rows.
std::vector<Table> readable_profile(const ProfileSummary& summary, std::size_t most_of_a_kind);
/// A row for each bucket that is not empty.
Table histogram_table(std::span<const ProfileSummary> summaries, Format format);
/// The runs' warnings, and what the flags mean.
std::vector<std::string> profile_notes(std::span<const ProfileSummary> summaries);

std::vector<Column> profile_export_columns(std::span<const ProfileRun> runs);
/// Each run's totals, and then its regions' samples.
void export_profiles(const ProfileStore& store, std::span<const ProfileRun> runs,
                     const std::function<void(Row)>& add);

/// For each kind: the worst totals, and their histograms.
std::vector<Chart> profile_charts(const ProfileSummary& summary);

}  // namespace rib
