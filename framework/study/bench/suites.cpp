#include "study/bench/suites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "build/compile.hpp"
#include "build/link_sources.hpp"
#include "runtime/bridge/name_filter.hpp"

namespace rib::bench {
namespace {

namespace fs = std::filesystem;

class SuiteReader {
 public:
  SuiteReader(const std::string& filter, std::span<const std::string> assignments, Request& request)
      : filter_(filter), passes_(parse_option_filter(filter)), assignments_(assignments), request_(request) {}

  void add_plugin(const fs::path& plugin, const std::string& title) {
    std::map<std::vector<std::string>, std::vector<std::string>> names;  // by the assignments that they take
    std::map<std::string, std::size_t> places;
    for (const WorkloadType& type : workloads_of(plugin, title, request_)) {
      places.emplace(type.name, places.size());
      if (is_wanted(type.name)) names[assignments_for(type)].push_back(type.name);
    }
    Suite suite{title};
    for (const auto& [assignments, some] : names)
      std::ranges::move(subjects_in(plugin, some, assignments, request_), std::back_inserter(suite.subjects));
    std::ranges::stable_sort(suite.subjects, {}, [&](const Subject& one) { return places.at(one.name); });
    add(std::move(suite));
  }

  void add_subject(const std::string& operand) {
    Suite suite{operand, read_subjects(operand, assignments_, request_)};
    used_.insert(assignments_.begin(), assignments_.end());
    std::erase_if(suite.subjects, [&](const Subject& one) { return !is_wanted(one.name); });
    add(std::move(suite));
  }

  std::vector<Suite> finish() && {
    if (suites_.empty()) refuse_filter(filter_, seen_);
    for (const std::string& assignment : assignments_) {
      if (!used_.contains(assignment))
        throw InputError(fmt::format("--set {}: no workload here has that parameter", one_line(assignment)));
    }
    return std::move(suites_);
  }

 private:
  bool is_wanted(const std::string& name) { return passes_(seen_.emplace_back(name)); }

  std::vector<std::string> assignments_for(const WorkloadType& type) {
    std::vector<std::string> own;
    for (const std::string& assignment : assignments_) {
      const std::string key =
          replace_all(name_key(assignment.substr(0, assignment.find('='))), "measure.", "");
      if (std::ranges::count(type.declaration.parameters, key, &Parameter::name) > 0)
        own.push_back(assignment);
    }
    used_.insert(own.begin(), own.end());
    return own;
  }

  void add(Suite suite) {
    if (!suite.subjects.empty()) suites_.push_back(std::move(suite));
  }

  const std::string& filter_;
  bridge::NameFilter passes_;
  std::span<const std::string> assignments_;
  Request& request_;
  std::vector<std::string> seen_;
  std::set<std::string> used_;
  std::vector<Suite> suites_;
};

}  // namespace

std::vector<Suite> read_suites(std::span<const std::string> operands, const std::string& filter,
                               std::span<const std::string> assignments, Request& request) {
  SuiteReader reader(filter, assignments, request);
  std::vector<std::string> distinct;
  std::set<fs::path> files;
  std::vector<fs::path> sources;
  for (const std::string& operand : operands) {
    const bool is_whole = is_whole_plugin(operand);
    if (!files.insert(is_whole ? fs::weakly_canonical(fs::absolute(operand)) : fs::path(operand)).second)
      continue;
    distinct.push_back(operand);
    if (is_whole && build::is_source(operand)) sources.emplace_back(operand);
  }
  const std::vector<build::LinkedPlugin> linked =
      sources.empty() ? std::vector<build::LinkedPlugin>() : build::link_sources(sources);
  for (const std::string& operand : distinct) {
    const auto own = std::ranges::find(linked, fs::path(operand), &build::LinkedPlugin::source);
    if (own != linked.end()) {
      reader.add_plugin(own->object, operand);
    } else if (!is_whole_plugin(operand)) {
      reader.add_subject(operand);
    } else if (!build::is_source(operand)) {
      reader.add_plugin(operand, operand);
    }
  }
  return std::move(reader).finish();
}

}  // namespace rib::bench
