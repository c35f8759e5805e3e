#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "stats/pairing.hpp"

namespace rib {
namespace {

/// The latest variant of one name.
struct LatestProfile {
  /// Its runs that succeeded, or else those of its commonest ending.
  const ProfileSummary* compared = nullptr;
  std::set<std::string> failures;  ///< of all its runs
};
using ProfilesByName = std::map<std::string, LatestProfile>;

std::string ending_of(const ProfileRun& run) { return run.failure.empty() ? "exit status 0" : run.failure; }

/// By SIGHUP, SIGINT or SIGTERM. A shell or a runtime that catches one exits with 128 plus its number.
bool is_stop_by_user(std::string_view failure) {
  constexpr std::array<std::string_view, 6> stops = {"killed by SIGHUP",  "killed by SIGINT",
                                                     "killed by SIGTERM", "exit status 129",
                                                     "exit status 130",   "exit status 143"};
  return std::ranges::count(stops, failure) > 0;
}

/// Earlier releases did not count the gaps, so any of their warnings may stand for one.
bool has_low_totals(const ProfileSummary& summary) {
  return std::ranges::any_of(summary.runs, [](const ProfileRun& run) {
    return run.figures.contains("gaps") ? run.figures.at("gaps") > 0 : !run.warnings.empty();
  });
}

ProfilesByName latest_profiles(std::span<const ProfileSummary> store, std::string_view which,
                               std::vector<std::string>& notes) {
  const auto rank = [](const ProfileSummary& one) {
    return std::pair(one.latest().failure.empty(), one.runs.size());
  };
  ProfilesByName latest;
  for (const ProfileSummary& summary : store | std::views::reverse) {
    const ProfileRun& run = summary.latest();
    LatestProfile& profile = latest[run.name];
    const ProfileSummary* left_out = &summary;
    const ProfileRun& kept = profile.compared != nullptr ? profile.compared->latest() : run;
    const bool is_latest = run.variant == kept.variant && run.machine.name == kept.machine.name;
    if (is_latest && !run.failure.empty()) profile.failures.insert(run.failure);
    if (is_latest && (profile.compared == nullptr || rank(summary) > rank(*profile.compared)))
      std::swap(profile.compared, left_out);
    if (left_out == nullptr) continue;
    const std::string& failure = left_out->latest().failure;
    notes.push_back(fmt::format("{}: variant {}{} on {} in the {} store is left out for {}", run.name,
                                run.variant, failure.empty() ? "" : " (" + failure + ")", run.machine.name,
                                which, is_latest ? "its runs that ended otherwise" : "a later one"));
  }
  return latest;
}

std::string difference_of_runs(const ProfileRun& before, const ProfileRun& after) {
  if (before.options != after.options)
    return fmt::format("the profiler's options differ, '{}' and '{}'", before.options, after.options);
  if (before.failure != after.failure)
    return fmt::format("the programs ended differently, {} and {}", ending_of(before), ending_of(after));
  return difference_of_cpus(before.machine, after.machine);
}

void note_differences(const ProfileRun& before, const ProfileRun& after, std::vector<std::string>& notes) {
  const auto note = [&](std::string_view what, const std::string& one, const std::string& other) {
    if (one != other) notes.push_back(fmt::format("{}: {}, {} and {}", after.name, what, one, other));
  };
  const auto arguments = [](const ProfileRun& run) {
    return "'" + join(std::span(run.command).subspan(run.command.empty() ? 0 : 1), " ") + "'";
  };
  note("the programs' arguments differ", arguments(before), arguments(after));
  note("these are different machines", before.machine.name, after.machine.name);
}

void pair_profile_rows(const LatestProfile& old_profile, const LatestProfile& new_profile,
                       std::vector<ComparedRow>& rows) {
  const ProfileSummary& before = *old_profile.compared;
  const ProfileSummary& after = *new_profile.compared;
  const std::string unlike = difference_of_runs(before.latest(), after.latest());
  const bool is_old_low = has_low_totals(before);
  const std::string doubt = is_old_low || has_low_totals(after)
                                ? fmt::format("the {} store's totals are too low; its rib summary says why",
                                              is_old_low ? "old" : "new")
                                : "";
  const auto add = [&](const ProfileRow* old_entry, const ProfileRow* new_entry) -> ComparedRow& {
    const bool is_program = new_entry == &after.program;
    // Old totals that are too low would make a row seem slower, but the wall time does not depend on them.
    return rows.emplace_back(
        ComparedRow{.profile = &after,
                    .old_row = old_entry != nullptr ? &old_entry->total : nullptr,
                    .new_row = new_entry != nullptr ? &new_entry->total : nullptr,
                    .old_entry = old_entry,
                    .new_entry = new_entry,
                    .is_required = is_program,
                    .unlike = unlike.empty() && is_old_low && !is_program ? doubt : unlike,
                    .doubt = doubt});
  };
  ComparedRow& wall_time = add(&before.program, &after.program);
  // A server may always end by a signal, so only a new way to fail counts.
  for (const std::string& failure : new_profile.failures) {
    if (old_profile.failures.contains(failure) || is_stop_by_user(failure)) continue;
    wall_time.failed = true;
    wall_time.doubt = "a run failed in the new store: " + failure;
  }

  std::multimap<std::pair<std::string, std::string>, const ProfileRow*> unpaired;
  for (const ProfileRow& row : before.rows) unpaired.emplace(std::pair(row.kind, row.name), &row);
  std::vector<const ProfileRow*> partners(after.rows.size());
  // A mutex and a read-write lock may share a name, and one may also have replaced the other.
  for (const bool any_group : {false, true}) {
    for (std::size_t i = 0; i < partners.size(); ++i) {
      const ProfileRow& row = after.rows[i];
      const auto [from, to] = unpaired.equal_range({row.kind, row.name});
      const auto match = std::find_if(
          from, to, [&](const auto& old) { return any_group || old.second->group == row.group; });
      if (partners[i] == nullptr && match != to) partners[i] = unpaired.extract(match).mapped();
    }
  }
  for (std::size_t i = 0; i < partners.size(); ++i) add(partners[i], &after.rows[i]);
  for (const auto& [key, row] : unpaired) add(row, nullptr);
}

}  // namespace

void pair_profiles(std::span<const ProfileSummary> old_store, std::span<const ProfileSummary> new_store,
                   Comparison& result) {
  ProfilesByName olds = latest_profiles(old_store, "old", result.notes);
  const ProfilesByName news = latest_profiles(new_store, "new", result.notes);
  const bool only_two = olds.size() == 1 && news.size() == 1;
  for (const auto& [name, after] : news) {
    const auto before = only_two ? olds.extract(olds.begin()) : olds.extract(name);
    if (!before) {
      result.notes.push_back(name + ": the old store has no profile of this name");
      continue;
    }
    if (before.key() != name)
      result.notes.push_back(fmt::format("{} is compared with {}", name, before.key()));
    note_differences(before.mapped().compared->latest(), after.compared->latest(), result.notes);
    pair_profile_rows(before.mapped(), after, result.rows);
  }
  for (const auto& [name, profile] : olds) {
    const ProfileSummary* const before = profile.compared;
    result.rows.push_back(
        {.profile = before, .old_row = &before->program.total, .old_entry = &before->program});
  }
}

}  // namespace rib
