#include "platform/topology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwloc.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/pairs.hpp"

namespace rib {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_topology(const std::string& synthetic) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw_errno("cannot start hwloc");
  Topology topology(raw, hwloc_topology_destroy);
  hwloc_topology_set_icache_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_ALL);
  // CPUs outside our cpuset still share our caches.
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (!synthetic.empty()) hwloc_topology_set_synthetic(raw, synthetic.c_str());
  if (hwloc_topology_load(raw) != 0) throw_errno("cannot read the machine's topology");
  return topology;
}

hwloc_obj_t thread_of(hwloc_topology_t topology, int cpu) {
  return hwloc_get_pu_obj_by_os_index(topology, static_cast<unsigned>(cpu));
}

/// hwloc numbers the kinds of core from the most frugal to the fastest.
int kind_of(hwloc_topology_t topology, int cpu) {
  hwloc_obj_t thread = thread_of(topology, cpu);
  return thread == nullptr ? -2 : hwloc_cpukinds_get_by_cpuset(topology, thread->cpuset, 0);
}

std::string core_type_of(hwloc_topology_t topology, int cpu) {
  const int kinds = hwloc_cpukinds_get_nr(topology, 0);
  const int kind = kind_of(topology, cpu);
  if (kinds < 2 || kind < 0) return {};
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(topology, static_cast<unsigned>(kind), nullptr, nullptr, &count, &infos, 0);
  for (const hwloc_info_s& info : std::span(infos, count)) {
    if (std::string_view(info.name) == "CoreType") return info.value;
  }
  return fmt::format("kind {} of {}", kind + 1, kinds);
}

std::string model_of(hwloc_obj_t thread) {
  for (const char* const key : {"CPUModel", "CPUPart"}) {
    for (hwloc_obj_t above = thread; above != nullptr; above = above->parent) {
      if (const char* const model = hwloc_obj_get_info_by_name(above, key)) return std::string(trim(model));
    }
  }
  return "unknown";
}

std::vector<Cache> caches_of(hwloc_topology_t topology, hwloc_obj_t thread) {
  constexpr std::array<std::pair<hwloc_obj_type_t, const char*>, 4> levels = {{{HWLOC_OBJ_L1CACHE, "L1d"},
                                                                               {HWLOC_OBJ_L1ICACHE, "L1i"},
                                                                               {HWLOC_OBJ_L2CACHE, "L2"},
                                                                               {HWLOC_OBJ_L3CACHE, "L3"}}};
  std::vector<Cache> caches;
  for (const auto& [type, name] : levels) {
    hwloc_obj_t object = hwloc_get_ancestor_obj_by_type(topology, type, thread);
    if (object == nullptr || object->attr->cache.size == 0) continue;
    std::array<char, 1024> sharers{};
    hwloc_bitmap_list_snprintf(sharers.data(), sharers.size(), object->cpuset);
    const auto& cache = object->attr->cache;
    caches.push_back({name, cache.size, std::max(cache.associativity, 0), static_cast<int>(cache.linesize),
                      sharers.data()});
  }
  return caches;
}

/// How well a CPU on another core suits a co-runner. The least is the best, and earlier fields weigh more.
struct Suitability {
  bool other_type;
  int distance;
  int better_threads;  ///< of the same core
  int slowness;
  int interrupts;

  auto operator<=>(const Suitability&) const = default;
};

void find_neighbours(hwloc_topology_t topology, std::span<const int> allowed, Cpu& cpu) {
  const auto core_of = [&](hwloc_obj_t thread) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
    return core != nullptr ? core : thread;
  };
  hwloc_obj_t thread = thread_of(topology, cpu.id);
  std::vector<int> falling(allowed.begin(), allowed.end());
  std::ranges::sort(falling, std::greater());
  std::map<hwloc_obj_t, int> threads_seen;
  std::map<Suitability, int> ranking;
  for (const int id : falling) {
    hwloc_obj_t other = thread_of(topology, id);
    if (id == cpu.id || other == nullptr) continue;
    if (core_of(other) == core_of(thread)) {
      cpu.sibling = cpu.sibling.value_or(id);
      continue;
    }
    const Suitability suitability = {
        .other_type = core_type_of(topology, id) != cpu.core_type,
        .distance = thread->depth - hwloc_get_common_ancestor_obj(topology, thread, other)->depth,
        .better_threads = threads_seen[core_of(other)]++,
        .slowness = -kind_of(topology, id),
        .interrupts = -id};  // low numbers serve more of them
    ranking.emplace(suitability, id);
  }
  for (const auto& [suitability, id] : ranking) cpu.elsewhere.push_back(id);
  if (!cpu.elsewhere.empty()) cpu.other_core = cpu.elsewhere.front();
}

/// Takes one pair of each distance in turn, drawn from all that the distance has.
template <class Pair>
std::vector<Pair> share_out(std::map<int, std::vector<Pair>> by_distance, std::size_t most) {
  std::mt19937_64 random(1);
  for (auto& [distance, pairs] : by_distance) std::ranges::shuffle(pairs, random);
  std::vector<Pair> chosen;
  for (std::size_t turn = 0; turn < most; ++turn) {
    for (const auto& [distance, pairs] : by_distance) {
      if (turn < pairs.size() && chosen.size() < most) chosen.push_back(pairs[turn]);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

std::vector<CpuPair> choose_cpu_pairs(std::span<const int> allowed, std::size_t most,
                                      const std::string& synthetic) {
  const Topology topology = load_topology(synthetic);
  std::vector<hwloc_obj_t> threads;
  for (const int id : allowed) {
    if (hwloc_obj_t thread = thread_of(topology.get(), id)) threads.push_back(thread);
  }
  std::map<int, std::vector<CpuPair>> by_depth;
  for (hwloc_obj_t one : threads) {
    for (hwloc_obj_t other : threads) {
      if (one->os_index >= other->os_index) continue;
      hwloc_obj_t both = hwloc_get_common_ancestor_obj(topology.get(), one, other);
      by_depth[both->depth].push_back(
          {static_cast<int>(one->os_index), static_cast<int>(other->os_index),
           replace_all(lower_case(hwloc_obj_type_string(both->type)), "cache", "")});
    }
  }
  return share_out(std::move(by_depth), most);
}

std::vector<NodePair> choose_node_pairs(std::span<const int> allowed, std::size_t most,
                                        const std::string& synthetic) {
  const Topology owner = load_topology(synthetic);
  hwloc_topology_t topology = owner.get();
  std::vector<hwloc_obj_t> nodes;
  for (hwloc_obj_t node = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0); node != nullptr;
       node = node->next_cousin) {
    if (hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology), node->os_index) != 0)
      nodes.push_back(node);
  }
  if (nodes.size() < 2) return {};
  std::map<int, std::vector<NodePair>> by_depth;
  std::set<int> taken;  // a node of memory alone shows the CPUs of its neighbour
  for (hwloc_obj_t from : nodes) {
    int cpu = -1;
    for (const int id : allowed) {
      if (hwloc_bitmap_isset(from->cpuset, static_cast<unsigned>(id)) != 0) cpu = std::max(cpu, id);
    }
    if (cpu < 0 || !taken.insert(cpu).second) continue;
    for (hwloc_obj_t to : nodes) {
      const int depth =
          to == from ? -1 : hwloc_get_common_ancestor_obj(topology, from->parent, to->parent)->depth;
      by_depth[depth].push_back({static_cast<int>(from->os_index), static_cast<int>(to->os_index), cpu});
    }
  }
  return share_out(std::move(by_depth), most);
}

Cpu choose_cpu(std::span<const int> allowed, std::optional<int> wanted, const std::string& synthetic) {
  if (wanted && std::ranges::find(allowed, *wanted) == allowed.end()) {
    throw InputError(fmt::format("CPU {} is not available to this process; choose from {}", *wanted,
                                 fmt::join(allowed, ", ")));
  }
  const Topology owner = load_topology(synthetic);
  hwloc_topology_t topology = owner.get();
  const auto merit = [&](int id) { return std::pair(kind_of(topology, id), id); };
  Cpu cpu{.id = wanted.value_or(*std::ranges::max_element(allowed, {}, merit)), .model = "unknown"};
  hwloc_obj_t thread = thread_of(topology, cpu.id);
  if (thread == nullptr) return cpu;
  cpu.model = model_of(thread);
  cpu.core_type = core_type_of(topology, cpu.id);
  cpu.caches = caches_of(topology, thread);
  find_neighbours(topology, allowed, cpu);
  return cpu;
}

}  // namespace rib
