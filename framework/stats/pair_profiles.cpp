#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "stats/pairing.hpp"

namespace rib {
namespace {

using ProfilesByName = std::map<std::string, const ProfileSummary*>;

ProfilesByName latest_profiles(std::span<const ProfileSummary> store, std::string_view which,
                               std::vector<std::string>& notes) {
  ProfilesByName latest;
  for (const ProfileSummary& summary : store) {
    if (const ProfileSummary* const earlier = std::exchange(latest[summary.latest().name], &summary)) {
      const ProfileRun& run = earlier->latest();
      notes.push_back(fmt::format("{}: variant {}{} on {} in the {} store is left out for a later one",
                                  run.name, run.variant, run.failure.empty() ? "" : " (" + run.failure + ")",
                                  run.machine.name, which));
    }
  }
  return latest;
}

void note_differences(const ProfileRun& before, const ProfileRun& after, std::vector<std::string>& notes) {
  const auto note = [&](std::string_view what, const std::string& one, const std::string& other) {
    if (one != other) notes.push_back(fmt::format("{}: {}, {} and {}", after.name, what, one, other));
  };
  const auto ending = [](const ProfileRun& run) {
    return run.failure.empty() ? "exit status 0" : run.failure;
  };
  const auto arguments = [](const ProfileRun& run) {
    return "'" + join(std::span(run.command).subspan(run.command.empty() ? 0 : 1), " ") + "'";
  };
  note("the programs' arguments differ", arguments(before), arguments(after));
  note("these are different machines", before.machine.name, after.machine.name);
  note("the programs ended differently", ending(before), ending(after));
  note("the profiler's options differ, and so does its share of the times", "'" + before.options + "'",
       "'" + after.options + "'");
}

void pair_profile_rows(const ProfileSummary& before, const ProfileSummary& after,
                       std::vector<ComparedRow>& rows) {
  const auto add = [&](const ProfileRow* old_entry, const ProfileRow* new_entry) -> ComparedRow& {
    return rows.emplace_back(ComparedRow{.profile = &after,
                                         .old_row = old_entry != nullptr ? &old_entry->total : nullptr,
                                         .new_row = new_entry != nullptr ? &new_entry->total : nullptr,
                                         .old_entry = old_entry,
                                         .new_entry = new_entry,
                                         .is_required = new_entry == &after.program});
  };
  // A server may always end by a signal, so only a new way to fail counts.
  const std::string& failure = after.latest().failure;
  add(&before.program, &after.program).failed = !failure.empty() && failure != before.latest().failure;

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
    note_differences(before.mapped()->latest(), after->latest(), result.notes);
    pair_profile_rows(*before.mapped(), *after, result.rows);
  }
  for (const auto& [name, before] : olds)
    result.rows.push_back(
        {.profile = before, .old_row = &before->program.total, .old_entry = &before->program});
}

}  // namespace rib
