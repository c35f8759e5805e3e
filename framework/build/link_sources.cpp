#include "build/link_sources.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "build/compile.hpp"
#include "platform/parallel.hpp"

namespace rib::build {
namespace {

/// A source, and what its object file defines.
struct Classified {
  std::filesystem::path given;
  Unit unit;
  bool has_main = false;
  bool has_benchmarks = false;
  bool has_workloads = false;

  [[nodiscard]] bool is_helper() const { return !has_main && !has_benchmarks && !has_workloads; }
};
using Members = std::vector<const Classified*>;

void classify(Classified& one) {
  const ProcessResult symbols =
      run_process({"nm", "--defined-only", "--portability", compile(one.unit, {"-c"}).file});
  for (const std::string& line : split(symbols.out, '\n')) {
    one.has_main |= line.starts_with("main ");
    one.has_benchmarks |= line.starts_with("rib_suite_add");
    one.has_workloads |=
        line.find("rib_enter_") != std::string::npos || line.find("rib_registrar_") != std::string::npos;
  }
}

LinkedPlugin link_members(Members members, const std::vector<Classified>& all) {
  for (const Classified& one : all) {
    if (one.is_helper() && std::ranges::count(members, &one) == 0) members.push_back(&one);
  }
  Words sources;
  for (const Classified* const one : members) sources.push_back(one->unit.source);
  std::set<std::filesystem::path> inputs(sources.begin(), sources.end());
  Words flags;
  for (const Classified* const one : members) {
    for (const std::string& word : flags_in(one->unit.source)) {
      // A file that several sources ask for is linked once.
      const bool is_file = is_input(word, flags.empty() ? "" : flags.back());
      if (!is_file || inputs.insert(std::filesystem::weakly_canonical(word)).second) flags.push_back(word);
    }
  }
  Recipe recipe = recipe_for(std::ranges::all_of(inputs, is_c), sources, flags);
  for (auto& [place, unit] : recipe.units) {
    const auto own =
        std::ranges::find(members, unit.source, [](const Classified* one) { return one->unit.source; });
    if (own != members.end()) unit = (*own)->unit;
  }
  return {members.front()->given, build_executable(recipe)};
}

/// Empty if one of them needs another.
std::optional<std::vector<LinkedPlugin>> link_apart(const Members& parts,
                                                    const std::vector<Classified>& all) {
  std::vector<LinkedPlugin> plugins;
  try {
    for (const Classified* const one : parts) plugins.push_back(link_members({one}, all));
  } catch (const InputError&) {
    return std::nullopt;
  }
  return plugins;
}

}  // namespace

std::vector<LinkedPlugin> link_sources(std::span<const std::filesystem::path> sources) {
  if (sources.size() == 1) return {{sources.front(), build_source(sources.front())}};
  std::vector<Classified> all;
  for (const std::filesystem::path& given : sources) {
    const std::filesystem::path source = std::filesystem::weakly_canonical(std::filesystem::absolute(given));
    all.push_back(
        {given, {source, without_linking(recipe_for(is_c(source), {source}, flags_in(source)).command)}});
  }
  in_parallel(all.size(), [&](std::size_t i) { classify(all[i]); });

  const auto mains = std::ranges::count_if(all, &Classified::has_main);
  const bool has_only_helpers = std::ranges::all_of(all, &Classified::is_helper);
  std::vector<LinkedPlugin> plugins;
  Members parts;  // of one suite, perhaps
  for (const Classified& one : all) {
    if (one.is_helper() && !has_only_helpers) continue;
    const bool is_whole = one.has_main ? mains > 1 : one.has_workloads && !one.has_benchmarks;
    is_whole ? plugins.push_back(link_members({&one}, all)) : parts.push_back(&one);
  }
  // Apart if possible, since unrelated files may have different classes of one name.
  const auto apart = mains == 1 || has_only_helpers ? std::nullopt : link_apart(parts, all);
  std::ranges::copy(apart ? *apart : std::vector{link_members(parts, all)}, std::back_inserter(plugins));
  std::ranges::sort(plugins, {},
                    [&](const LinkedPlugin& one) { return std::ranges::find(sources, one.source); });
  return plugins;
}

}  // namespace rib::build
