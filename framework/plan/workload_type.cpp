#include "plan/workload_type.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "plan/command.hpp"
#include "runtime/bridge/loading.hpp"

namespace rib {
namespace {

/// While planning nothing is kept, and nothing has been.
class PlanningHost : public detail::Host {
 public:
  explicit PlanningHost(const std::string& scratch) : scratch_(scratch) {}
  std::filesystem::path scratch() override { return scratch_; }
  std::optional<std::string> recall(std::string_view) override { return std::nullopt; }
  void remember(std::string_view, std::string_view) override {}
  void warn(std::string_view) override {}

 private:
  const std::string& scratch_;
};

}  // namespace

Needs WorkloadType::needs(const NeedsQuery& query) const {
  if (is_command(*this)) return command_needs(*this, query);
  if (ask) return ask(query);
  PlanningHost host(query.scratch);
  return load_offer(*this).needs({declaration, query.values, query.role, query.seed, host});
}

std::vector<WorkloadType> load_types(const std::string& plugin) {
  std::vector<WorkloadType> types;
  for (const bridge::Offer& offer : bridge::offers_of(plugin)) {
    types.push_back({.name = offer.name,
                     .help = offer.help,
                     .declaration = offer.declare(),
                     .plugin = plugin,
                     .iterates = offer.iterates,
                     .is_bridged = offer.is_bridged});
  }
  if (plugin.empty()) types.push_back(command_type());
  return types;
}

const bridge::Offer& load_offer(const WorkloadType& type) {
  const bridge::Modules& modules = bridge::modules();
  for (const std::string& file : {type.plugin, type.name == "fft" ? modules.fft : modules.counting}) {
    const std::vector<bridge::Offer>& offers = bridge::offers_of(file);
    const auto found = std::ranges::find(offers, type.name, &bridge::Offer::name);
    if (found != offers.end()) return *found;
    if (!type.plugin.empty()) break;
  }
  throw InputError(fmt::format("no longer holds the workload '{}'", type.name));
}

}  // namespace rib
