#include "study/probing.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include "base/scratch.hpp"
#include "base/text.hpp"
#include "machine/conditions/canary.hpp"
#include "machine/conditions/local_workloads.hpp"
#include "machine/probe/declared.hpp"
#include "machine/probe/document.hpp"
#include "machine/probe/hardware.hpp"
#include "machine/probe/search/detect.hpp"
#include "machine/probe/search/front_end.hpp"
#include "machine/probe/search/prefetcher.hpp"
#include "platform/memory.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"
#include "report/probe_report.hpp"
#include "run/batch.hpp"
#include "run/describe.hpp"
#include "run/keep.hpp"
#include "run/store_lock.hpp"
#include "study/memory_system.hpp"
#include "study/sweeps.hpp"

namespace rib {
namespace {

bool can_redraw_stderr() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

void warn_of_contradictions(const probe::Result& result) {
  for (const probe::Property& finding : result.findings) {
    if (!finding.measured || finding.reason.empty()) continue;
    const std::string measured = finding.is_range
                                     ? fmt::format("{} to {}", finding.low.value(), finding.high.value())
                                     : fmt::format("{}", *finding.measured);
    std::cerr << fmt::format("rib: warning: {} is measured as {} and declared as {}\n", finding.quantity,
                             measured, finding.declared.value());
  }
}

probe::Result measure(const ProbeOptions& options) {
  const VisitToCpu visit(options.cpu.id);
  RealCanary canary(options.cpu);
  // While the pool grows, the old one and a list of its lines are still there.
  probe::Hardware hardware(available_memory_bytes() / 2,
                           [&](std::uint64_t bytes) { return canary.revisit(bytes, Canary::few_samples); });
  probe::Observer observer(hardware, options.budget_ns, std::random_device()());
  LiveAnswers live(std::cerr);
  probe::Listener listener;
  if (can_redraw_stderr()) listener = [&](std::span<const probe::Property> findings) { live.show(findings); };
  probe::Result result = probe::detect(observer, listener);
  if (options.front_end) {
    observer.allow(options.budget_ns * probe::front_end_budget_ns / probe::default_budget_ns);
    probe::add_front_end(result, observer, listener);
  }
  if (options.scratch) {
    observer.allow(options.budget_ns);
    LocalWorkloads workloads(options.cpu, *options.scratch);
    probe::add_costs(
        result, observer, [&](const probe::CostSource& source) { return workloads.start(source); }, listener);
  }
  if (options.memory) {
    live.show({});
    std::cerr << "Probing the memory system\n";
    observer.allow(options.budget_ns * probe::prefetcher_budget_ns / probe::default_budget_ns);
    probe::add_prefetcher(result, observer);
  }
  probe::add_declared(result, options.cpu.caches, probe::declared_tlbs());
  return result;
}

/// Returns the signal that has cut it short, or 0.
int add_memory_system(const ProbeOptions& options, probe::Result& result) {
  const Cpu& cpu = options.cpu;
  const std::int64_t start_ns = monotonic_ns();
  const Scratch folder(std::filesystem::temp_directory_path());
  // A large machine has more pairs, and more streams to set up.
  Lab lab({.request = {{.store = folder.path() / "memory.db", .scratch = folder.path(), .cpu = cpu}},
           .budget_ns = 4 * options.budget_ns,
           .has_temporary_store = true});
  std::vector<int> cpus = cpu.elsewhere;
  cpus.push_back(cpu.id);
  if (cpu.sibling) cpus.push_back(*cpu.sibling);
  MemorySystem study(lab, result, available_memory_bytes() / 4 * 3,
                     choose_cpu_pairs(cpus, MemorySystem::most_cpu_pairs),
                     choose_node_pairs(cpus, MemorySystem::most_node_pairs));
  int signal = 0;
  std::string why_unmeasured = "time ran out: raise --budget";
  try {
    study.ask();
  } catch (const Stopped& stop) {
    signal = stop.signal;
    why_unmeasured = "the probe was interrupted";
  } catch (const std::runtime_error& error) {  // such as memory that has become short; the rest is kept
    why_unmeasured = error.what();
  }
  study.answer(why_unmeasured);
  result.duration_ns += static_cast<double>(monotonic_ns() - start_ns);
  return signal;
}

void wait_for(const StoreLock& lock, const std::string& store) {
  if (lock.try_to_take()) return;
  std::cerr << one_line("Waiting for another rib that measures into " + store) << '\n';
  while (!lock.try_to_take()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

void probe_machine(const ProbeOptions& options, const std::optional<std::string>& output, Format format) {
  std::optional<StoreLock> lock;
  if (output) {
    Store::open_or_create(*output);
    wait_for(lock.emplace(*output), *output);
  }
  std::cerr << fmt::format("Probing CPU {}\n", options.cpu.id);
  ProbeRecord record{new_uid(), describe_machine(options.cpu), timestamp()};
  probe::Result result = measure(options);
  const int interruption = options.memory ? add_memory_system(options, result) : 0;

  write_table(std::cout, probe_table(result, record.machine, format), format);
  warn_of_contradictions(result);
  record.document = probe::to_document(result);
  std::cout.flush();
  const auto keep = [&](Store& store) {
    store.add_probe(record);
    renew_summary_table(store);
  };
  const int signal = std::max(output ? add_or_keep(*output, keep) : 0, interruption);
  if (signal != 0) throw Stopped{signal};
}

}  // namespace rib
