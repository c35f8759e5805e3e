// The disturbances that /proc and /sys show.

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "counters/pmu.hpp"
#include "machine/doctor/doctor.hpp"
#include "platform/scheduling.hpp"

namespace rib::doctor {
namespace {

namespace fs = std::filesystem;
using enum Diagnosis::Status;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

class Examination {
 public:
  Examination(int cpu, fs::path root) : cpu_(cpu), root_(std::move(root)) {}

  [[nodiscard]] std::vector<Diagnosis> findings() const {
    return {
        setting("governor", own_ / "cpufreq/scaling_governor", "performance",
                "Use the performance governor, so that the clock does not follow the load"),
        turbo(),
        smt(),
        boot_list("isolation", read_cpu_list(cpus_ / "isolated"), "isolcpus", "keep other programs off it"),
        boot_list("tickless", tickless_, "nohz_full", "stop its scheduler tick"),
        boot_list("rcu", without_rcu(), "rcu_nocbs", "run its RCU callbacks elsewhere"),
        interrupts(),
        setting("watchdog", kernel_ / "watchdog", "0",
                "Turn the watchdog off: it interrupts every CPU, and may hold a counter"),
        setting("machine-checks", root_ / "sys/devices/system/machinecheck/machinecheck0/check_interval", "0",
                "Stop polling for corrected hardware errors while you measure"),
        setting("realtime-throttling", kernel_ / "sched_rt_runtime_us", "-1",
                "For --realtime, lift the limit, which takes the CPU away once a second; a runaway real-time "
                "program can then hold a CPU for ever"),
        page_table_isolation(),
        huge_pages(),
        setting(
            "numa-balancing", kernel_ / "numa_balancing", "0",
            "Turn NUMA balancing off: it unmaps a program's pages to see who uses them, which causes faults "
            "and may move them in mid-run"),
        prefetchers(),
        hypervisor(),
        timer(),
        counter_access(),
        user_reads()};
  }

 private:
  static Diagnosis setting(const std::string& check, const fs::path& file, const std::string& wanted,
                           const std::string& remedy) {
    const auto present = read_setting(file);
    const std::string name = file.filename();
    if (!present) return {check, unknown, "the kernel shows no " + name};
    if (*present == wanted) return {check, ok, name + " is " + *present};
    return {check, warning, name + " is " + *present, remedy, {{file, wanted, *present}}};
  }

  [[nodiscard]] bool is_in(const std::vector<int>& cpus) const { return std::ranges::count(cpus, cpu_) > 0; }

  /// Of the first CPU in /proc/cpuinfo; empty if it has no such line.
  [[nodiscard]] std::string cpu_info(std::string_view key) const {
    for (const std::string& line : split(read_setting(root_ / "proc/cpuinfo").value_or(""), '\n')) {
      const std::size_t colon = line.find(':');
      if (colon != std::string::npos && trim(line.substr(0, colon)) == key)
        return line.substr(colon + 1) + " ";
    }
    return {};
  }

  [[nodiscard]] Diagnosis turbo() const {
    const std::string remedy = "Turn turbo off, so that the clock does not follow the temperature";
    const fs::path intel = cpus_ / "intel_pstate/no_turbo";
    return fs::exists(intel) ? setting("turbo", intel, "1", remedy)
                             : setting("turbo", cpus_ / "cpufreq/boost", "0", remedy);
  }

  [[nodiscard]] Diagnosis smt() const {
    std::vector<int> siblings = read_cpu_list(own_ / "topology/thread_siblings_list");
    if (siblings.empty()) return {"smt", unknown, "the kernel shows no topology"};
    std::erase(siblings, cpu_);
    if (siblings.empty()) return {"smt", ok, "no other CPU is on this core"};
    Diagnosis finding{
        "smt", warning, fmt::format("CPU {} is on the same core", fmt::join(siblings, ", ")),
        "Take it offline, or turn SMT off in the firmware, unless an experiment places work there"};
    for (const int sibling : siblings) {
      const fs::path online = cpus_ / fmt::format("cpu{}/online", sibling);
      if (fs::exists(online)) finding.changes.push_back({online, "0", "1"});
    }
    return finding;
  }

  [[nodiscard]] Diagnosis boot_list(const std::string& check, const std::vector<int>& cpus,
                                    std::string_view option, std::string_view aim) const {
    if (is_in(cpus)) return {check, ok, fmt::format("{} covers CPU {}", option, cpu_)};
    return {check, warning, fmt::format("{} does not cover CPU {}", option, cpu_),
            cpu_ == 0
                ? fmt::format("Measure on another CPU than 0, and boot with {} for it, to {}", option, aim)
                : fmt::format("Boot with {}={}, to {}", option, cpu_, aim)};
  }

  /// Tickless CPUs hand their callbacks over unasked.
  [[nodiscard]] std::vector<int> without_rcu() const {
    std::vector<int> cpus = tickless_;
    for (const std::string& word : split(read_setting(root_ / "proc/cmdline").value_or(""), ' ')) {
      if (word == "rcu_nocbs=all") return {cpu_};
      if (word.starts_with("rcu_nocbs="))
        std::ranges::copy(parse_cpu_list(word.substr(word.find('=') + 1)), std::back_inserter(cpus));
    }
    return cpus;
  }

  [[nodiscard]] Diagnosis interrupts() const {
    std::vector<int> others = read_cpu_list(cpus_ / "online");
    std::erase(others, cpu_);
    std::vector<Change> changes;
    std::size_t all = 0;
    std::error_code missing;
    for (const fs::path& folder : fs::directory_iterator(root_ / "proc/irq", missing)) {
      const fs::path file = folder / "smp_affinity_list";
      const auto present = read_setting(file);
      if (!present) continue;
      ++all;
      std::vector<int> cpus = parse_cpu_list(*present);
      if (std::erase(cpus, cpu_) > 0)
        changes.push_back({file, fmt::format("{}", fmt::join(cpus.empty() ? others : cpus, ",")), *present});
    }
    if (all == 0) return {"interrupts", unknown, "the kernel shows no interrupts"};
    const std::string found = fmt::format("{} of {} may be served by CPU {}", changes.size(), all, cpu_);
    if (changes.empty()) return {"interrupts", ok, found};
    if (others.empty())
      return {"interrupts", warning, found, "Use a machine with a second CPU to serve them"};
    std::ranges::sort(changes, {}, &Change::file);
    return {"interrupts", warning, found,
            "Stop irqbalance, and send them to other CPUs; some cannot be moved", changes};
  }

  [[nodiscard]] Diagnosis page_table_isolation() const {
    const std::string check = "page-table-isolation";
    const auto state = read_setting(cpus_ / "vulnerabilities/meltdown");
    // It can be forced on where Meltdown is no threat, and only x86 has a flag that shows that.
    if (!has(flags_, " pti ") && !has(state.value_or(""), "PTI"))
      return flags_.empty() ? Diagnosis{check, unknown, "the kernel does not say"}
                            : Diagnosis{check, ok, "off"};
    return {check, warning, "on, so each system call and interrupt switches page tables",
            "Booting with pti=off (kpti=0 on Arm) ends that, but lets any program read the kernel's memory"};
  }

  [[nodiscard]] Diagnosis huge_pages() const {
    const fs::path file = root_ / "sys/kernel/mm/transparent_hugepage/enabled";
    const std::string text = read_setting(file).value_or("");
    if (has(text, "[madvise]")) return {"huge-pages", ok, "given on request"};
    const bool always = has(text, "[always]");
    if (!always && !has(text, "[never]")) return {"huge-pages", unknown, "the kernel shows no policy"};
    return {"huge-pages",
            warning,
            always ? "always, so a workload's heap may change its page size in mid-run" : "never given",
            "Set the policy to madvise",
            {{file, "madvise", always ? "always" : "never"}}};
  }

  [[nodiscard]] Diagnosis prefetchers() const {
    constexpr off_t control_register = 0x1a4;
    constexpr std::uint64_t all_off = 0xf;
    const fs::path device = root_ / fmt::format("dev/cpu/{}/msr", cpu_);
    std::uint64_t bits = 0;
    if (!has(cpu_info("vendor_id"), "GenuineIntel") || access(device.c_str(), R_OK) != 0 ||
        pread(FileDescriptor::open(device, O_RDONLY).get(), &bits, sizeof bits, control_register) < 0) {
      return {"prefetchers", unknown, "only root can read them, on Intel, with the msr module",
              "Assume that they are on; random chains defeat them"};
    }
    if ((bits & all_off) == all_off) return {"prefetchers", ok, "off"};
    return {"prefetchers", warning, "on, so miss counts include lines that no instruction asked for",
            fmt::format(
                "Only if that matters: `wrmsr -p {0} 0x1a4 {1:#x}`, and `wrmsr -p {0} 0x1a4 {2:#x}` to undo",
                cpu_, bits | all_off, bits)};
  }

  [[nodiscard]] Diagnosis hypervisor() const {
    if (has(flags_, " hypervisor ") || fs::exists(root_ / "sys/hypervisor/type")) {
      return {"hypervisor", warning, "this is a guest, and cannot see what shares its cores and caches",
              "Use bare metal or dedicated cores; otherwise use more runs, and read the idle control"};
    }
    if (flags_.empty()) return {"hypervisor", unknown, "the CPU does not say"};
    return {"hypervisor", ok, "none"};
  }

  [[nodiscard]] Diagnosis timer() const {
    const auto sources =
        read_setting(root_ / "sys/devices/system/clocksource/clocksource0/available_clocksource");
    if (sources && has(*sources, "arch_sys_counter"))
      return {"timer", ok, "Arm's counter has a constant rate"};
    if (flags_.empty()) return {"timer", unknown, "the CPU does not say"};
    if (!has(flags_, " constant_tsc ") || !has(flags_, " nonstop_tsc ")) {
      return {"timer", warning, "the TSC is not declared invariant, so times may be wrong",
              "Fix the clock frequency; in a guest, have the hypervisor expose invtsc"};
    }
    if (sources && !has(*sources, "tsc")) {
      return {"timer", warning, "the kernel has found the TSC unstable",
              "See dmesg for the cause, and update the firmware"};
    }
    return {"timer", ok, "the TSC is invariant"};
  }

  [[nodiscard]] Diagnosis counter_access() const {
    const fs::path file = kernel_ / "perf_event_paranoid";
    const auto level = read_setting(file);
    if (!level) return {"counters", warning, "the kernel has no perf_event", "Use a kernel with it"};
    if (!counters::has_pmu(root_)) {
      return {"counters", warning, "there is no PMU, so only software events count",
              "Have the hypervisor pass one through, or use bare metal"};
    }
    if (std::stoi(*level) <= 1) return {"counters", ok, "anyone may count user and kernel events"};
    return {"counters",
            warning,
            *level == "2" ? "only root may count in the kernel" : "only root may count",
            "Set kernel.perf_event_paranoid to 1, which lets every user see how the kernel runs their code",
            {{file, "1", *level}}};
  }

  [[nodiscard]] Diagnosis user_reads() const {
    const fs::path pmus = root_ / "sys/bus/event_source/devices";
    for (const fs::path& file : {kernel_ / "perf_user_access", pmus / "cpu/rdpmc", pmus / "cpu_core/rdpmc"}) {
      const auto present = read_setting(file);
      if (!present && fs::exists(file)) return {"user-reads", unknown, "only root can read the setting"};
      if (!present) continue;
      if (*present != "0") return {"user-reads", ok, "counters can be read without a system call"};
      return {"user-reads",
              warning,
              "each read of a counter needs a system call",
              "Allow reads from user space",
              {{file, "1", "0"}}};
    }
    return {"user-reads", unknown, "the kernel shows no such setting"};
  }

  int cpu_;
  fs::path root_;
  fs::path kernel_ = root_ / "proc/sys/kernel";
  fs::path cpus_ = root_ / "sys/devices/system/cpu";
  fs::path own_ = cpus_ / fmt::format("cpu{}", cpu_);
  std::vector<int> tickless_ = read_cpu_list(cpus_ / "nohz_full");
  std::string flags_ = cpu_info("flags");
};

}  // namespace

std::vector<Diagnosis> check_settings(int cpu, const fs::path& root) {
  return Examination(cpu, root).findings();
}

}  // namespace rib::doctor
