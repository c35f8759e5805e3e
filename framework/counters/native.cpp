// Native event names, by libpfm4.

#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <stdexcept>

#include "counters/event.hpp"

namespace rib::counters {
namespace {

void start_libpfm() {
  static const int status = pfm_initialize();
  if (status != PFM_SUCCESS) throw std::runtime_error(std::string("libpfm4: ") + pfm_strerror(status));
}

std::vector<pfm_pmu_info_t> core_pmus() {
  start_libpfm();
  std::vector<pfm_pmu_info_t> pmus;
  for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; ++pmu) {
    pfm_pmu_info_t info{.size = sizeof info};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(pmu), &info) != PFM_SUCCESS) continue;
    if (info.is_present != 0 && info.type == PFM_PMU_TYPE_CORE) pmus.push_back(info);
  }
  return pmus;
}

void add_unit_masks(int index, std::vector<NamedEvent>& events) {
  pfm_event_info_t event{.size = sizeof event};
  if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return;
  const std::size_t before = events.size();
  for (int i = 0; i < event.nattrs; ++i) {
    pfm_event_attr_info_t mask{.size = sizeof mask};
    if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS) continue;
    if (mask.type == PFM_ATTR_UMASK) events.push_back({std::string(event.name) + ":" + mask.name, mask.desc});
  }
  if (events.size() == before) events.push_back({event.name, event.desc});
}

}  // namespace

std::optional<NativeEvent> encode_native(const std::string& name, Scope usual) {
  start_libpfm();
  perf_event_attr attributes{};
  pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
  const int levels = (usual != Scope::kernel ? PFM_PLM3 : 0) | (usual != Scope::user ? PFM_PLM0 : 0);
  if (pfm_get_os_event_encoding(name.c_str(), levels, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS) return {};
  const bool user = attributes.exclude_user == 0;
  const bool kernel = attributes.exclude_kernel == 0;
  if (!user && !kernel) return {};
  return NativeEvent{{attributes.type, attributes.config, attributes.config1, attributes.config2},
                     user && kernel ? Scope::both
                     : user         ? Scope::user
                                    : Scope::kernel};
}

std::vector<NamedEvent> native_events() {
  std::vector<NamedEvent> events;
  for (const pfm_pmu_info_t& pmu : core_pmus()) {
    for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
      add_unit_masks(index, events);
  }
  return events;
}

std::vector<std::string> core_models() {
  std::vector<std::string> models;
  for (const pfm_pmu_info_t& pmu : core_pmus()) models.emplace_back(pmu.name);
  return models;
}

std::optional<std::string> explain_unknown_cpu() {
  // Every Intel core has the architectural events.
  if (std::ranges::any_of(core_models(), [](const std::string& model) { return model != "ix86arch"; }))
    return {};
  return "the installed libpfm4 does not know this CPU, which rules out PAPI and native names. Install a "
         "newer one, "
         "or count perf's names and raw codes without PAPI";
}

}  // namespace rib::counters
