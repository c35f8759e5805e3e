#include "machine/doctor/doctor.hpp"

#include "base/process.hpp"
#include "platform/scheduling.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/made_up_system.hpp"

namespace rib::doctor {
namespace {

using namespace test::made_up;

TEST_CASE("isolated CPUs are open to a process unless it was confined") {
  const Tree tree({{cpus + "online", "0-5"}, {cpus + "isolated", "2,4-5"}});
  CHECK(isolated_cpus_for({0, 1, 3}, tree.path()) == std::vector{2, 4, 5});
  CHECK(isolated_cpus_for({0, 1}, tree.path()).empty());
  CHECK(isolated_cpus_for({1, 4}, tree.path()) == std::vector{4});
  CHECK(parse_cpu_list("(null)").empty());
}

const Files noisy = {{cpus + "online", "0-3"},
                     {cpus + "cpu3/cpufreq/scaling_governor", "powersave"},
                     {cpus + "intel_pstate/no_turbo", "0"},
                     {cpus + "cpu3/topology/thread_siblings_list", "1,3"},
                     {cpus + "cpu1/online", "1"},
                     {cpus + "isolated", "2"},
                     {cpus + "vulnerabilities/meltdown", "Mitigation: PTI"},
                     {"proc/cmdline", "quiet rcu_nocbs=1-2"},
                     {"proc/cpuinfo", "vendor_id\t: GenuineIntel\nflags\t\t: tsc hypervisor"},
                     {"proc/irq/8/smp_affinity_list", "0-3"},
                     {"proc/irq/9/smp_affinity_list", "0"},
                     {"dev/cpu/3/msr", std::string(512, '\0')},
                     {kernel + "watchdog", "1"},
                     {kernel + "numa_balancing", "1"},
                     {kernel + "sched_rt_runtime_us", "950000"},
                     {kernel + "perf_event_paranoid", "3"},
                     {pmus + "cpu/rdpmc", "0"},
                     {"sys/devices/system/machinecheck/machinecheck0/check_interval", "300"},
                     {"sys/kernel/mm/transparent_hugepage/enabled", "[always] madvise never"}};

TEST_CASE("the doctor warns of everything on a noisy machine, and of nothing on a quiet one") {
  for (const Diagnosis& finding : check_settings(3, Tree(noisy).path())) {
    INFO(finding.check);
    CHECK(finding.status == Diagnosis::Status::warning);
    CHECK(!finding.remedy.empty());
  }
  Files quiet = {{cpus + "cpu3/cpufreq/scaling_governor", "performance"},
                 {cpus + "cpufreq/boost", "0"},
                 {cpus + "cpu3/topology/thread_siblings_list", "3"},
                 {cpus + "isolated", "2-3"},
                 {cpus + "nohz_full", "3"},
                 {cpus + "vulnerabilities/meltdown", "Not affected"},
                 {"proc/cpuinfo", "vendor_id\t: GenuineIntel\nflags\t\t: constant_tsc nonstop_tsc"},
                 {"proc/irq/8/smp_affinity_list", "0-2"},
                 {"dev/cpu/3/msr", std::string(512, '\x0f')},
                 {kernel + "watchdog", "0"},
                 {kernel + "numa_balancing", "0"},
                 {kernel + "sched_rt_runtime_us", "-1"},
                 {kernel + "perf_event_paranoid", "-1"},
                 {pmus + "cpu/rdpmc", "1"},
                 {"sys/devices/system/machinecheck/machinecheck0/check_interval", "0"},
                 {"sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never"}};
  for (const Diagnosis& finding : check_settings(3, Tree(quiet).path())) {
    INFO(finding.check);
    CHECK(finding.status == Diagnosis::Status::ok);
  }
  for (const Diagnosis& finding : check_settings(3, Tree(Files{}).path())) {
    INFO(finding.check);
    CHECK(finding.status != Diagnosis::Status::ok);
  }
}

TEST_CASE("the doctor's script applies its remedies and takes them back") {
  Files files = noisy;
  files[cpus + "cpu3/cpufreq/scaling_governor"] = "it's $(odd)";
  const Tree tree(files);
  const std::string script = remedy_script(check_settings(3, tree.path()));
  const auto now = [&](const std::string& name) { return read_setting(tree / name).value(); };
  CHECK_THAT(script, Says("# isolation: Boot with isolcpus=3"));
  CHECK(run_process({"sh"}, script).status == 2);
  CHECK(now(kernel + "watchdog") == "1");

  CHECK(run_process({"sh", "-s", "apply"}, script).status == 0);
  CHECK(now(cpus + "cpu3/cpufreq/scaling_governor") == "performance");
  CHECK(now(cpus + "cpu1/online") == "0");
  CHECK(now(kernel + "numa_balancing") == "0");
  CHECK(now("proc/irq/8/smp_affinity_list") == "0,1,2");
  CHECK(now(kernel + "sched_rt_runtime_us") == "-1");

  CHECK(run_process({"sh", "-s", "undo"}, script).status == 0);
  files["sys/kernel/mm/transparent_hugepage/enabled"] = "always";
  for (const auto& [name, text] : files) CHECK(now(name) == text);
}

TEST_CASE("jitter and the decay of an idle cache are judged by their size") {
  CHECK(judge(Jitter{1e9, {5e3, 5e3}}).status == Diagnosis::Status::ok);
  const Diagnosis busy = judge(Jitter{0.5e9, {4e6, 6e6}});
  CHECK(busy.status == Diagnosis::Status::warning);
  CHECK_THAT(busy.found, Says("4 interruptions a second take 2.00%") && Says("6.00 ms"));
  using Decay = std::vector<Reload>;
  CHECK(judge(Decay{{0, 4}, {1e6, 5}}).status == Diagnosis::Status::ok);
  CHECK_THAT(judge(Decay{{0, 4}, {1e6, 5}, {10e6, 40}}).remedy, Says("within 10.0 ms"));
}

}  // namespace
}  // namespace rib::doctor
