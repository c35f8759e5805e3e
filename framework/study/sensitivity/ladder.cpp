#include "study/sensitivity/ladder.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "stats/flags.hpp"

namespace rib {
namespace {

/// By a notable factor, by more than the runs' spread could make it seem, and not just for taking longer.
bool rises(const PointSummary& from, const PointSummary& to) {
  const Estimate& lower = from.slowdown;
  const Estimate& higher = to.slowdown;
  return higher.value > notable_slowdown * lower.value && !(higher.low < lower.value) &&
         !is_mostly_waiting(higher.value, to.idle_slowdown.value);
}

}  // namespace

std::vector<std::uint64_t> Reach::first_amounts(std::uint64_t factor) const {
  std::vector<std::uint64_t> amounts = {0};
  const std::uint64_t top = std::min(core, most);
  for (std::uint64_t amount = least; amount < top; amount *= factor) amounts.push_back(amount);
  amounts.push_back(top);
  return amounts;
}

std::optional<std::uint64_t> Reach::above(std::uint64_t amount) const {
  return amount < most ? std::optional(std::min(4 * amount, most)) : std::nullopt;
}

PerResource<Reach> reaches_for(const Conditions& conditions, std::uint64_t page_bytes,
                               std::optional<std::uint64_t> up_to_bytes) {
  constexpr std::uint64_t branch_bytes = 16;
  const Trashing lukewarm = conditions.trashing(Condition::lukewarm);
  const std::uint64_t limit = up_to_bytes.value_or(std::numeric_limits<std::uint64_t>::max());
  PerResource<Reach> reaches;
  reaches[data_resource] = {8 * KiB, conditions.core_bytes, up_to_bytes.value_or(conditions.cold_bytes)};
  // In the last cache a chain of jumps evicts nothing that data would not, and takes ten times as long.
  const std::uint64_t most_code = std::max(std::bit_floor(conditions.llc_bytes) / 2, conditions.core_bytes);
  reaches[code_resource] = {8 * KiB, conditions.core_bytes, up_to_bytes.value_or(most_code)};
  reaches[tlb_resource] = {16, lukewarm.pages,
                           std::clamp<std::uint64_t>(limit / page_bytes, 1, 4 * lukewarm.pages)};
  reaches[branch_resource] = {2048, lukewarm.branches, std::min(limit / branch_bytes, lukewarm.branches)};
  return reaches;
}

std::vector<std::uint64_t> amounts_to_add(std::span<const Rung> rungs, const Reach& reach, double ceiling) {
  std::vector<std::uint64_t> amounts;
  if (rungs.size() < 2) return amounts;
  for (std::size_t i = 1; i < rungs.size(); ++i) {
    const Rung& below = rungs[i - 1];
    if (!rises(below.row, rungs[i].row) || below.amount == 0 || rungs[i].amount < 4 * below.amount) continue;
    amounts.push_back(std::bit_floor(static_cast<std::uint64_t>(std::sqrt(below.amount * rungs[i].amount))));
  }
  const PointSummary& last = rungs.back().row;
  const bool goes_on =
      rises(rungs[rungs.size() - 2].row, last) || ceiling > notable_slowdown * last.slowdown.value;
  if (const auto next = reach.above(static_cast<std::uint64_t>(rungs.back().amount)); next && goes_on)
    amounts.push_back(*next);
  return amounts;
}

bool Ladder::add_rung(std::size_t resource, std::uint64_t amount, double quantum_ns) {
  const Resource& trashed = resources[resource];
  const Lab::Handle point =
      add(fmt::format("{} under {} trashing", subject_.name, trashed.name),
          lab_.built_in(trashed.trasher, {{std::string(trashed.parameter), amount}}), resource, quantum_ns);
  return rungs_[resource].insert_or_assign(amount, Step{point, quantum_ns}).second;
}

std::optional<Lab::Handle> Ladder::add_condition(Condition condition, double quantum_ns) {
  if (lab_.conditions().trashing(condition).data_bytes > reaches_[data_resource].most) return std::nullopt;
  const Lab::Handle point = add(fmt::format("{} when {}", subject_.name, name_of(condition)),
                                lab_.under(subject_, condition).stages.back(), std::nullopt, quantum_ns);
  conditions_[condition][quantum_ns] = {point, quantum_ns};
  return point;
}

std::vector<Lab::Handle> Ladder::points() const {
  std::vector<Lab::Handle> all;
  for (const auto& by_amount : rungs_) {
    for (const auto& [amount, step] : by_amount) all.push_back(step.point);
  }
  for (const auto& [condition, by_quantum] : conditions_) {
    for (const auto& [quantum_ns, step] : by_quantum) all.push_back(step.point);
  }
  return all;
}

Failure Ladder::failure() const {
  Failure worst;
  for (const Lab::Handle point : points()) {
    if (Failure own = lab_.failure(point); own.kind > worst.kind) worst = std::move(own);
  }
  return worst;
}

Response Ladder::response(std::size_t phase) const {
  Response found;
  std::vector<const PointSummary*> rows;
  const auto take = [&](const Step& step, double amount) {
    const PointSummary& row = lab_.rows(step.point)[phase];
    if (row.status != status::ok || !row.slowdown.known()) return std::optional<Rung>();
    rows.push_back(&row);
    return std::optional(Rung{amount, row, step.quantum_ns});
  };
  for (std::size_t r = 0; r < resources.size(); ++r) {
    for (const auto& [amount, step] : rungs_[r]) {
      if (auto rung = take(step, static_cast<double>(amount))) found.rungs[r].push_back(std::move(*rung));
    }
  }
  for (const auto& [condition, by_quantum] : conditions_) {
    for (const auto& [quantum_ns, step] : by_quantum) {
      if (auto rung = take(step, 0)) found.conditions[condition].push_back(std::move(*rung));
    }
  }
  found.warm_ns = common_baseline_ns(rows);
  return found;
}

}  // namespace rib
