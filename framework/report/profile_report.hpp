#pragma once

// The tables and pictures of profiles.

#include <span>
#include <string>
#include <vector>

#include "analysis/profile_compare.hpp"
#include "report/chart.hpp"
#include "report/table.hpp"
#include "store/profile_store.hpp"

namespace rib {

/// Every column, for programs.
Table profile_table(std::span<const ProfileSummary> summaries);
/// For people: a caption about the program, and then a table for each kind, with its worst rows.
std::vector<Table> readable_profile(const ProfileSummary& summary, std::size_t most_of_a_kind);
/// A row for each bucket that is not empty.
Table histogram_table(std::span<const ProfileSummary> summaries, Format format);
/// The runs' warnings, and what the flags mean.
std::vector<std::string> profile_notes(std::span<const ProfileSummary> summaries);

Table profile_compare_table(const ProfileComparison& comparison);
std::vector<Table> readable_profile_comparison(const ProfileComparison& comparison);

std::vector<Column> profile_export_columns(std::span<const ProfileRun> runs);
/// Each run's totals, and then its regions' samples.
void export_profiles(const ProfileStore& store, std::span<const ProfileRun> runs,
                     const std::function<void(Row)>& add);

/// For each kind: the worst totals, and their histograms.
std::vector<Chart> profile_charts(const ProfileSummary& summary);

}  // namespace rib
