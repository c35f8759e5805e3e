#include "study/memory_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/cpu_use.hpp"
#include "base/quantile.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/memory.hpp"

namespace rib {
namespace {

constexpr std::uint64_t largest_chain_bytes = 512 * MiB;
/// More than one core's share of any last cache.
constexpr std::uint64_t least_stream_bytes = 32 * MiB;
constexpr std::string_view lone_core = "needs a second core, and only one is allowed";

double load_ns(const RunResult& run) { return run.ns_per_op; }

/// Neither the chase nor the stream has a figure of its own, so each is a co-runner's bytes a second.
double others_bytes_per_ns(const RunResult& run) {
  return std::reduce(run.figures.begin(), run.figures.end()) / 1e9;
}

double all_bytes_per_ns(const RunResult& run) { return 1 / run.ns_per_op + others_bytes_per_ns(run); }

}  // namespace

// A stream keeps more of a shared L3 than a chase does, since it returns to each line sooner.
MemorySystem::MemorySystem(Lab& lab, probe::Result& result, std::uint64_t most_bytes,
                           std::vector<CpuPair> cpus, const std::vector<NodePair>& nodes)
    : lab_(lab),
      result_(result),
      most_bytes_(most_bytes),
      line_bytes_(static_cast<std::uint64_t>(result.find("line_size")->measured.value_or(64))),
      streamed_bytes_(
          std::max(8 * static_cast<std::uint64_t>(result.find("l3_usable")->high.value_or(0)), 256 * MiB)),
      loads_{{"loaded_latency", probe::curve::under_reads, 0},
             {"loaded_mix_latency", probe::curve::under_mix, 1.0 / 3},
             {"loaded_write_latency", probe::curve::under_writes, 1}} {
  for (CpuPair& pair : cpus) cpu_pairs_.emplace_back(std::move(pair), Reading());
  for (const NodePair& pair : nodes) node_pairs_.push_back({pair});
}

MemorySystem::Reading MemorySystem::add(const std::string& experiment, Point point, std::uint64_t repeats) {
  std::uint64_t bytes = 0;
  for (const Stage& stage : point.stages)
    bytes += stage.type->needs({stage.values, stage.role()}).memory_bytes;
  if (bytes > most_bytes_) {
    return {.reason = fmt::format("needs {} of memory, and only {} can be spared",
                                  format_bytes(static_cast<double>(bytes)),
                                  format_bytes(static_cast<double>(most_bytes_)))};
  }
  return {lab_.add(experiment, 0, std::move(point), {.runs = 1, .limits = {repeats}, .warmup = 1})};
}

Point MemorySystem::chase(Values values) const {
  // Fewer links are quicker to lay, and no cache holds so long a chain either way.
  const bool is_long = std::get<std::uint64_t>(values.at("size")) > 128 * MiB;
  values.insert({{"stride", is_long ? 2 * line_bytes_ : line_bytes_}, {"loads", std::uint64_t{16'384}}});
  return {{lab_.built_in("pointer-chase", values)}};
}

// A run ends long before it comes round to any link again.
Point MemorySystem::far_chase(Values values) const {
  values.insert({{"size", largest_chain_bytes},
                 {"stride", 4 * line_bytes_},
                 {"page_size", std::string("huge")},
                 {"loads", std::uint64_t{4096}}});
  return chase(std::move(values));
}

Point MemorySystem::stream(Values values, std::size_t threads) const {
  values.insert({{"size", std::max(streamed_bytes_ / threads / MiB * MiB, least_stream_bytes)},
                 {"page_size", std::string("huge")}});
  return {{lab_.built_in("stream", values)}};
}

MemorySystem::Reading MemorySystem::beside_streams(const std::string& experiment, Point point, Values streams,
                                                   std::uint64_t repeats) {
  const std::size_t others = lab_.request().batch.cpu.elsewhere.size();
  // A co-runner stops only between its calls.
  streams.insert({{"wide", true}, {"step", MiB}});
  for (std::size_t i = 0; i < others; ++i) {
    point.add_interferer(stream(streams, others + 1).measured());
    point.stages.back().placement = "other-core";
  }
  return add(experiment, std::move(point), repeats);
}

void MemorySystem::add_first_points() {
  const std::size_t threads = lab_.request().batch.cpu.elsewhere.size() + 1;
  for (auto& [pair, reading] : cpu_pairs_) {
    const Stage stage = lab_.built_in("core-to-core", {{"cpu", std::to_string(pair.first)},
                                                       {"other_cpu", std::to_string(pair.second)},
                                                       {"lines", std::uint64_t{64}},
                                                       {"trips", std::uint64_t{16}}});
    reading = add("core pairs", {{stage}}, 9);
  }
  const std::string write = "write";
  const std::string copy = "copy";
  for (const auto& [quantity, values] : std::initializer_list<std::pair<const char*, Values>>{
           {"memory_copy_bandwidth", {{"access", copy}}},
           {"memory_stream_write_bandwidth", {{"access", write}, {"non_temporal", true}}},
           {"memory_stream_copy_bandwidth", {{"access", copy}, {"non_temporal", true}}}})
    bandwidths_.emplace_back(quantity, add("one core", stream(values), 9));
  for (const auto& [quantity, values] : std::initializer_list<std::pair<const char*, Values>>{
           {"all_core_bandwidth", {}}, {"all_core_write_bandwidth", {{"access", write}}}}) {
    Point point = stream(values, threads);
    point.protocol = {.arms = {{.name = std::string(arm::measured), .accompanied = true}}, .orders = {{0}}};
    bandwidths_.emplace_back(quantity, threads > 1 ? beside_streams("all cores", std::move(point), values, 9)
                                                   : Reading{.reason = std::string(lone_core)});
  }
  for (Load& load : loads_) {
    load.full = threads > 1
                    ? beside_streams("under load", far_chase(), {{"write_share", load.write_share}}, 10)
                    : Reading{.reason = std::string(lone_core)};
  }
  // The page tables take many thousands of loads to settle in the caches.
  small_pages_[largest_chain_bytes] = add("latency", chase({{"size", largest_chain_bytes}}), 48);
  huge_pages_[largest_chain_bytes] =
      add("latency", chase({{"size", largest_chain_bytes}, {"page_size", std::string("huge")}}), 48);
}

void MemorySystem::add_smaller_chains() {
  for (std::uint64_t bytes = 16 * KiB; bytes < largest_chain_bytes; bytes *= 2) {
    // A chain that a cache may hold is gone through twice, so that most samples find it settled.
    const std::uint64_t repeats =
        bytes > 64 * MiB ? 9 : std::clamp<std::uint64_t>(bytes / (512 * KiB), 9, 48);
    small_pages_[bytes] = add("latency", chase({{"size", bytes}}), repeats);
    huge_pages_[bytes] =
        add("latency", chase({{"size", bytes}, {"page_size", std::string("huge")}}), repeats);
  }
}

void MemorySystem::add_nodes_and_rates() {
  for (auto& [pair, latency, bandwidth] : node_pairs_) {
    const Values site = {{"cpu", std::to_string(pair.cpu)}, {"node", std::to_string(pair.memory_node)}};
    latency = add("node latency", far_chase(site), 31);
    bandwidth = add("node bandwidth", stream(site), 9);
  }
  const auto others = static_cast<double>(lab_.request().batch.cpu.elsewhere.size());
  for (Load& load : loads_) {
    const double full = value_of(load.full, others_bytes_per_ns);
    if (std::isnan(full)) continue;
    for (const double share : {0.25, 0.5, 0.75, 0.9}) {
      const auto rate = static_cast<std::uint64_t>(1e9 * share * full / others);
      load.limited.push_back(
          beside_streams("under load", far_chase(), {{"write_share", load.write_share}, {"rate", rate}}, 10));
    }
  }
}

void MemorySystem::measure(std::uint64_t runs_of_each_pair) {
  for (const auto& [pair, reading] : cpu_pairs_) {
    if (reading.point) lab_.want(*reading.point, runs_of_each_pair);
  }
  lab_.measure();
}

// What has a row of its own is read twice, seconds apart, since the host changes meanwhile. The large points
// stay together: a guest returns free memory to its host within seconds, and getting it back is slow.
void MemorySystem::ask() {
  add_first_points();
  measure(1);
  add_nodes_and_rates();
  measure(2);
  std::vector<Reading> again = {small_pages_[largest_chain_bytes], huge_pages_[largest_chain_bytes]};
  for (const auto& [quantity, reading] : bandwidths_) again.push_back(reading);
  for (const Load& load : loads_) again.push_back(load.full);
  for (const Reading& reading : again) {
    if (reading.point) lab_.want(*reading.point, 2);
  }
  measure(3);
  add_smaller_chains();
  measure(4);
}

std::vector<double> MemorySystem::values_of(const Reading& reading, const Figure& figure,
                                            std::string& reason) const {
  reason = reading.reason.empty() ? why_unmeasured_ : reading.reason;
  if (!reading.point) return {};
  if (const Failure failure = lab_.failure(*reading.point); failure.kind != Failure::Kind::unmeasured)
    reason = failure.reason;
  std::vector<double> values;
  for (const RunResult& run : lab_.rows(*reading.point).front().runs) {
    const std::vector<std::string> flags = split(run.flags, ' ');
    if (reading.needs_huge_pages && std::ranges::count(flags, "no-huge-pages") > 0) {
      reason = fmt::format("huge pages were not obtained; the system's policy for them is '{}'",
                           huge_page_policy());
    } else if (std::ranges::count(flags, co_runner_disturbed) > 0) {
      reason = "other programs kept the streams from their CPUs";
    } else {
      values.push_back(figure(run));
    }
  }
  return values;
}

double MemorySystem::value_of(const Reading& reading, const Figure& figure) const {
  std::string reason;
  return median(values_of(reading, figure, reason));
}

void MemorySystem::report(std::string quantity, std::string unit, const std::vector<double>& values,
                          const std::string& reason, bool is_range) {
  probe::Property& finding =
      result_.findings.emplace_back(probe::Property{std::move(quantity), std::move(unit)});
  if (values.empty()) {
    finding.reason = reason;
    return;
  }
  finding.measured = median(values);
  finding.low = std::ranges::min(values);
  finding.high = std::ranges::max(values);
  finding.is_range = is_range;
  if (finding.unit == "ns") finding.cycles = *finding.measured * result_.core_ghz;
}

void MemorySystem::report(std::string quantity, std::string unit, const Reading& reading,
                          const Figure& figure) {
  std::string reason;
  const std::vector<double> values = values_of(reading, figure, reason);
  report(std::move(quantity), std::move(unit), values, reason);
}

void MemorySystem::answer_latencies() {
  for (auto& [bytes, reading] : huge_pages_) reading.needs_huge_pages = true;
  report("random_access_latency", "ns", small_pages_[largest_chain_bytes], load_ns);
  report("huge_page_latency", "ns", huge_pages_[largest_chain_bytes], load_ns);
  const probe::Property small = *result_.find("random_access_latency");
  const probe::Property huge = *result_.find("huge_page_latency");
  probe::Property& speedup = result_.findings.emplace_back(probe::Property{"huge_page_speedup", "ratio"});
  if (small.measured && huge.measured) {
    speedup.measured = *small.measured / *huge.measured;
    speedup.low = small.low.value() / huge.high.value();
    speedup.high = small.high.value() / huge.low.value();
  } else {
    speedup.reason = "needs " + (small.measured ? huge : small).quantity;
  }
  for (const auto& [name, readings] : {std::pair(probe::curve::small_pages, &small_pages_),
                                       std::pair(probe::curve::huge_pages, &huge_pages_)}) {
    probe::Curve curve{std::string(name)};
    for (const auto& [bytes, reading] : *readings) {
      if (const double ns = value_of(reading, load_ns); !std::isnan(ns))
        curve.points.push_back({static_cast<double>(bytes), ns});
    }
    if (!curve.points.empty()) result_.curves.push_back(std::move(curve));
  }
}

// Each process gets other pages, at another moment. So a time under load is the run's paired slowdown, times
// the idle time that all the runs share.
void MemorySystem::answer_loads() {
  const auto idle_ns = [](const RunResult& run) { return run.ns_per_op * run.baseline_ns / run.ns; };
  std::vector<double> idle;
  for (const Load& load : loads_) {
    idle.push_back(value_of(load.full, idle_ns));
    for (const Reading& reading : load.limited) idle.push_back(value_of(reading, idle_ns));
  }
  const double common_ns = median(idle);
  const auto loaded_ns = [&](const RunResult& run) { return run.slowdown * common_ns; };
  for (const Load& load : loads_) {
    report(std::string(load.quantity), "ns", load.full, loaded_ns);
    probe::Curve curve{std::string(load.curve), {{0, common_ns}}};
    std::vector<Reading> readings = load.limited;
    readings.push_back(load.full);
    for (const Reading& reading : readings) {
      if (const double ns = value_of(reading, loaded_ns); !std::isnan(ns))
        curve.points.push_back({std::round(10 * value_of(reading, others_bytes_per_ns)) / 10, ns});
    }
    if (curve.points.size() > 1) result_.curves.push_back(std::move(curve));
  }
}

void MemorySystem::answer_pairs() {
  std::string reason(cpu_pairs_.empty() ? lone_core : "");
  std::vector<double> all;
  std::map<std::string, std::vector<double>> by_distance;
  for (const auto& [pair, reading] : cpu_pairs_) {
    for (const double ns : values_of(reading, load_ns, reason)) {
      all.push_back(ns);
      by_distance[pair.within].push_back(ns);
    }
  }
  report("core_pair_latency", "ns", all, reason, true);
  for (const auto& [within, values] : by_distance) {
    if (by_distance.size() > 1) report("core_pair_latency_in_" + within, "ns", values, "", true);
  }
  for (const auto& [pair, reading] : cpu_pairs_) {
    const std::vector<double> values = values_of(reading, load_ns, reason);
    report(fmt::format("core_pair_latency_{}_{}", pair.first, pair.second), "ns", values, reason, true);
  }
  for (const auto& [pair, latency, bandwidth] : node_pairs_) {
    report(fmt::format("node_latency_{}_{}", pair.cpu_node, pair.memory_node), "ns", latency, load_ns);
    report(fmt::format("node_bandwidth_{}_{}", pair.cpu_node, pair.memory_node), "bytes/ns", bandwidth,
           all_bytes_per_ns);
  }
}

void MemorySystem::answer(const std::string& why_unmeasured) {
  why_unmeasured_ = why_unmeasured;
  answer_latencies();
  answer_loads();
  for (const auto& [quantity, reading] : bandwidths_) report(quantity, "bytes/ns", reading, all_bytes_per_ns);
  answer_pairs();
}

}  // namespace rib
