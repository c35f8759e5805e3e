#include "queueing/model_families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "report/distinction.hpp"

namespace rib {
namespace {

/// The parameter that was asked for; else the one with the most values, an interferer's before the
/// workload's.
std::optional<std::size_t> degree_column(const ExperimentSummary& summary,
                                         const std::optional<std::string>& asked) {
  std::optional<std::size_t> best;
  std::pair<bool, std::size_t> best_merit;
  for (std::size_t c = 0; c < summary.experiment.parameters.size(); ++c) {
    const std::string& name = summary.experiment.parameters[c].name;
    std::set<double> values;
    for (const PointSummary& row : summary.rows) {
      if (const auto value = number_in(row.parameters[c])) values.insert(*value);
    }
    const Part part = summary.experiment.parameters[c].part;
    const std::pair merit(part == Part::interferer, values.size());
    const bool eligible = asked ? name == name_key(*asked) : part != Part::baseline;
    if (!eligible || values.size() < 2 || merit < best_merit) continue;
    best = c;
    best_merit = merit;
  }
  return best;
}

std::vector<Family> families_of(const ExperimentSummary& summary, std::size_t column,
                                const std::string& name) {
  std::vector<std::size_t> others = distinguishing_parameters(summary, {column});
  std::erase(others, column);
  std::map<std::vector<Cell>, Family> families;
  for (const PointSummary& row : summary.rows) {
    const double degree = number_in(row.parameters[column]).value_or(unknown);
    if (row.status != status::ok || !row.ns.known() || !std::isfinite(degree)) continue;
    std::vector<Cell> key;
    key.reserve(others.size() + 1);
    for (const std::size_t c : others) key.push_back(row.parameters[c]);
    key.emplace_back(row.phase);
    std::vector<std::string> parts = {name, describe_values(summary.experiment, row, others),
                                      row.named_phase()};
    std::erase(parts, "");
    families.try_emplace(key, Family{&summary.experiment, column, join(parts, ", ")})
        .first->second.rows[degree] = &row;
  }
  std::vector<Family> result;
  for (auto& [key, family] : families) {
    if (family.rows.size() > 1) result.push_back(std::move(family));
  }
  return result;
}

}  // namespace

std::vector<Family> all_families(const std::vector<ExperimentSummary>& summaries,
                                 const std::optional<std::string>& asked) {
  std::vector<Family> families;
  std::vector<std::string> left_out;
  for (const ExperimentSummary& summary : summaries) {
    const std::string name = name_among(summary.experiment, summaries);
    const std::size_t before = families.size();
    if (const auto column = degree_column(summary, asked))
      std::ranges::move(families_of(summary, *column, name), std::back_inserter(families));
    if (families.size() == before) left_out.push_back(name);
  }
  const std::string wanted = asked ? "'" + one_line(*asked) + "'" : "a size or count";
  if (families.empty()) {
    throw InputError(fmt::format(
        "no experiment in the store has results for two values of {}; a model needs a sweep, such as of "
        "interfere1.accessed",
        wanted));
  }
  for (const std::string& name : left_out)
    fmt::print(stderr, "rib: warning: {} gives no model, since it does not vary {}\n", one_line(name),
               wanted);
  // Rounded sizes may read alike, and a name must pick one model.
  std::map<std::string, int> uses;
  for (Family& family : families) {
    if (const int use = ++uses[name_key(family.name)]; use > 1) family.name += fmt::format(" #{}", use);
  }
  return families;
}

}  // namespace rib
