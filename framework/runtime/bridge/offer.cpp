#include "runtime/bridge/offer.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/python_files.hpp"
#include "runtime/bridge/c_workload.hpp"
#include "runtime/bridge/loading.hpp"
#include "runtime/bridge/python.hpp"
#include "runtime/bridge/suite.hpp"

namespace rib::bridge {
namespace {

std::vector<Offer> offers_of_sdk(const detail::Registration* latest) {
  std::vector<Offer> offers;
  for (const detail::Registration* entry = latest; entry != nullptr; entry = entry->next) {
    offers.push_back({.name = entry->name,
                      .help = entry->help,
                      .declare = entry->declare,
                      .needs = entry->needs,
                      .create = [entry](const Setup& setup, Batches /*batches*/) {
                        return Made{std::unique_ptr<Workload>(entry->create(setup))};
                      }});
  }
  std::ranges::reverse(offers);
  return offers;
}

template <class Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

/// Google Benchmark allows one name twice, and so does C in two files.
void number_namesakes(std::vector<Offer>& offers) {
  std::unordered_map<std::string, int> uses;
  for (Offer& offer : offers) {
    if (const int use = ++uses[offer.name]; use > 1 && offer.is_bridged)
      offer.name += fmt::format(" #{}", use);
  }
}

std::vector<Offer> offers_in(void* library, const std::string& plugin) {
  std::vector<Offer> offers;
  if (auto* const revision = function_in<int()>(library, "rib_sdk_revision")) {
    if (revision() != detail::sdk_revision) throw InputError(std::string(rebuild_it));
    if (auto* const list = function_in<const void*()>(library, "rib_registrations"))
      offers = offers_of_sdk(static_cast<const detail::Registration*>(list()));
  }
  if (auto* const list = function_in<const rib_entry*()>(library, "rib_entries"))
    std::ranges::move(offers_of_c(list()), std::back_inserter(offers));
  if (auto* const suite = function_in<suite::Suite*()>(library, "rib_suite")) {
    if (suite()->revision != detail::sdk_revision) throw InputError(std::string(rebuild_it));
    std::ranges::move(offers_of_suite(*suite(), plugin), std::back_inserter(offers));
  }
  if (offers.empty()) {
    throw InputError(
        "holds no workload for this release of RIB; rebuild it against RIB's headers, from a source with "
        "BENCHMARK, RIB_FUNCTION, RIB_WORKLOAD or RIB_REGISTER. A whole program goes after rib sensitivity "
        "-- "
        "or rib ab --commands");
  }
  return offers;
}

std::vector<Offer> load_offers(const std::string& plugin) {
  femode_t callers{};
  fegetmode(&callers);
  fesetmode(FE_DFL_MODE);
  std::vector<Offer> offers = plugin.empty()      ? offers_of_sdk(detail::registrations)
                              : is_python(plugin) ? offers_of_python(plugin)
                                                  : offers_in(load_plugin(plugin), plugin);
  for (Offer& offer : offers) fegetmode(&offer.mode);
  fesetmode(&callers);
  number_namesakes(offers);
  return offers;
}

}  // namespace

const std::vector<Offer>& offers_of(const std::string& plugin) {
  static std::map<std::string, std::vector<Offer>> loaded;
  const auto known = loaded.find(plugin);
  return known != loaded.end() ? known->second : loaded.emplace(plugin, load_offers(plugin)).first->second;
}

}  // namespace rib::bridge
