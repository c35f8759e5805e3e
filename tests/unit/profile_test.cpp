#include "report/profile_report.hpp"
#include "stats/compare.hpp"
#include "tests/support/catch.hpp"

namespace rib {
namespace {

ProfileRun profile_run(std::vector<ProfileEntry> entries, const std::string& name = "server") {
  return {.name = name,
          .figures = {{"total_ns", 1e9},
                      {"step_ns", 10},
                      {"core_ghz", 3},
                      {"nops_per_ns", 15},
                      {"kernel_tick_ns", 4e6}},
          .entries = std::move(entries)};
}

ProfileEntry lock_entry(const std::string& name, double hold_ns, double floor_ns = 0) {
  return {"lock",
          name,
          "mutex",
          {{"count", 10},
           {"total_ns", hold_ns},
           {"hold_ns", hold_ns},
           {"longest_ns", hold_ns / 2},
           {"floor_ns", floor_ns}},
          {0, 10}};
}

TEST_CASE("a profile's rows are the totals of an average run, and a crash is kept apart") {
  ProfileRun crashed = profile_run({lock_entry("a", 1)});
  crashed.failure = "killed by SIGSEGV";
  const auto summaries = summarise_profiles({profile_run({lock_entry("rare", 40, 30), lock_entry("a", 900)}),
                                             crashed, profile_run({lock_entry("a", 1100)})});
  REQUIRE(summaries.size() == 2);
  CHECK(summaries[0].latest().failure == crashed.failure);
  CHECK(!summaries[0].rows[0].total.mean_ns.has_interval());
  const std::vector<ProfileRow>& rows = summaries[1].rows;
  REQUIRE(rows.size() == 2);
  CHECK(rows[0]["count"] == 10);
  CHECK(rows[0]["hold_ns"] == 1000);
  CHECK(rows[0]["longest_ns"] == 550);
  CHECK(rows[0].total.mean_ns.high == Approx(1000 + 12.706 * 100).epsilon(1e-4));
  CHECK(rows[0].total.flags.empty());
  CHECK(rows[1]["count"] == 5);
  CHECK(rows[1].histogram == std::vector<double>{0, 5});
  CHECK(rows[1].total.flags == std::vector<std::string>{"near-floor", "intermittent"});
}

TEST_CASE("locks that are named after the C++ library's wrapper are flagged") {
  const auto rows = summarise_profiles(
                        {profile_run({lock_entry("first taken in __gthread_mutex_lock(pthread_mutex_t*)", 20),
                                      lock_entry("first taken in push()", 10)})})[0]
                        .rows;
  CHECK(rows[0].total.flags == std::vector<std::string>{"not-inlined"});
  CHECK(rows[1].total.flags.empty());
}

TEST_CASE("a region is flagged when recording takes over a tenth of its CPU time") {
  const auto flags = [](double overhead_ns) {
    const ProfileEntry region{
        "region", "a", "", {{"total_ns", 1000}, {"cpu_ns", 1000}, {"overhead_ns", overhead_ns}}};
    return summarise_profiles({profile_run({region})})[0].rows[0].total.flags;
  };
  CHECK(flags(99).empty());
  CHECK(flags(101) == std::vector<std::string>{"inner-overhead"});
}

TEST_CASE("a count that one run lacks is unknown, not smaller") {
  ProfileEntry counted = lock_entry("a", 100);
  counted.figures["cycles"] = 300;
  CHECK(summarise_profiles({profile_run({counted}), profile_run({counted})})[0].rows[0]["cycles"] == 300);
  CHECK(std::isnan(summarise_profiles({profile_run({counted}), profile_run({lock_entry("a", 100)})})[0]
                       .rows[0]["cycles"]));
}

TEST_CASE("user and kernel time are told apart only from enough of the kernel's ticks") {
  const auto call = [](const std::string& name, double cpu_ns, double user_ns, double bias_ns = 0) {
    return ProfileEntry{"call",
                        name,
                        "io",
                        {{"total_ns", cpu_ns},
                         {"cpu_ns", cpu_ns},
                         {"sampled_user_ns", user_ns},
                         {"sampling_bias_ns", bias_ns}}};
  };
  const ProfileSummary summary =
      summarise_profiles({profile_run({call("fread", 400e6, 100e6), call("puts", 200e6, 208e6),
                                       call("pread", 100e6, 40e6, 60e6), call("close", 8e6, 4e6)})})[0];
  CHECK(summary.rows[0]["user_ns"] == 100e6);
  CHECK(summary.rows[0]["kernel_ns"] == 300e6);
  CHECK(summary.rows[0]["split_error_ns"] == 52e6);
  CHECK(summary.rows[1]["kernel_ns"] == 0);
  CHECK(std::isnan(summary.rows[2]["user_ns"]));
  CHECK(std::isnan(summary.rows[3]["kernel_ns"]));
  CHECK(summary.call_groups.at(0)["user_ns"] == 352e6);
}

TEST_CASE("two versions of a program are compared row by row, whatever they are called") {
  std::vector<ProfileRun> old_runs;
  std::vector<ProfileRun> new_runs;
  for (const double noise : {1.0, 1.004, 0.997, 1.002, 0.999}) {
    old_runs.push_back(profile_run(
        {lock_entry("a", 4e6 * noise), lock_entry("b", 1e6 * noise), lock_entry("gone", 9)}, "v1"));
    new_runs.push_back(profile_run({lock_entry("a", 8e6 / noise), lock_entry("b", 1e6 / noise)}, "v2"));
  }
  const Results before{{}, summarise_profiles(old_runs)};
  const Results after{{}, summarise_profiles(new_runs)};
  const Comparison comparison = compare(before, after);
  REQUIRE(comparison.rows.size() == 4);
  CHECK(comparison.rows[0].new_entry->kind == "program");
  CHECK(comparison.rows[1].judgement.median.value == Approx(2).epsilon(0.01));
  CHECK(comparison.rows[1].judgement.verdict == verdict::slower);
  CHECK(comparison.rows[2].judgement.verdict == verdict::same);
  CHECK(comparison.rows[3].new_row == nullptr);
  CHECK(comparison.notes == std::vector<std::string>{"v2 is compared with v1"});

  const Results once{{}, summarise_profiles({new_runs[0]})};
  CHECK(compare(before, once).rows[1].judgement.verdict == verdict::unclear);
}

TEST_CASE("a profile that the new store lacks keeps the gate open") {
  std::vector<ProfileRun> runs;
  for (const double noise : {1.0, 1.004, 0.997, 1.002, 0.999})
    runs.emplace_back(profile_run({}, "server")).figures["total_ns"] *= noise;
  const Results after{{}, summarise_profiles(runs)};
  runs.push_back(profile_run({}, "client"));
  const Results before{{}, summarise_profiles(runs)};
  const Criteria criteria{.fail_above = 0.5};
  CHECK(compare(after, after, criteria).gate() == Gate::passed);
  const Comparison comparison = compare(before, after, criteria);
  CHECK(comparison.gate() == Gate::open);
  CHECK(comparison.rows.back().obstacle() == "not in the new store");
}

/// Five good runs of a server, with one lock.
std::vector<ProfileRun> steady_runs(double wall_ns = 1e9, double hold_ns = 1e6) {
  std::vector<ProfileRun> runs;
  for (const double noise : {1.0, 1.004, 0.997, 1.002, 0.999})
    runs.emplace_back(profile_run({lock_entry("a", hold_ns * noise)})).figures["total_ns"] = wall_ns * noise;
  return runs;
}

std::string gate_of_profiles(const std::vector<ProfileRun>& old_runs,
                             const std::vector<ProfileRun>& new_runs) {
  const Results before{{}, summarise_profiles(old_runs)};
  const Results after{{}, summarise_profiles(new_runs)};
  return std::string(name_of(compare(before, after, {.fail_above = 0.5}).gate()));
}

TEST_CASE("profiles from another model of CPU or with other options leave the gate open") {
  std::vector<ProfileRun> runs = steady_runs();
  for (ProfileRun& run : runs) run.machine.name = "another host";
  CHECK(gate_of_profiles(steady_runs(), runs) == "passed");
  const bool is_model = GENERATE(true, false);
  for (ProfileRun& run : runs) (is_model ? run.machine.cpu_model : run.options) = "another";
  CHECK(gate_of_profiles(steady_runs(), runs) == "open");
}

TEST_CASE("a new way to fail in any run of the latest variant fails the gate, unless the user stopped it") {
  const std::size_t place = GENERATE(0U, 4U);
  const auto one_ending = [&](const std::string& failure) {
    std::vector<ProfileRun> runs = steady_runs();
    runs[place].failure = failure;
    return runs;
  };
  const std::vector<ProfileRun> crashed = one_ending("killed by SIGSEGV");
  CHECK(gate_of_profiles(steady_runs(), crashed) == "failed");
  CHECK(gate_of_profiles(steady_runs(), one_ending("exit status 1")) == "failed");
  CHECK(gate_of_profiles(crashed, crashed) == "passed");
  for (const char* const stop :
       {"killed by SIGINT", "killed by SIGTERM", "killed by SIGHUP", "exit status 130"})
    CHECK(gate_of_profiles(steady_runs(), one_ending(stop)) == "passed");

  std::vector<ProfileRun> mended = crashed;
  for (const ProfileRun& run : steady_runs()) mended.emplace_back(run).variant = "later";
  CHECK(gate_of_profiles(steady_runs(), mended) == "passed");

  std::vector<ProfileRun> stopped = steady_runs();
  for (ProfileRun& run : stopped) run.failure = "killed by SIGTERM";
  CHECK(gate_of_profiles(stopped, stopped) == "passed");
  CHECK(gate_of_profiles(steady_runs(), stopped) == "open");
}

TEST_CASE("a profile whose totals are too low cannot pass the gate") {
  const bool is_of_earlier_release = GENERATE(false, true);
  const auto with_gap = [&](std::vector<ProfileRun> runs) {
    runs[1].warnings = {"any words"};
    if (!is_of_earlier_release) runs[1].figures["gaps"] = 1;
    return runs;
  };
  CHECK(gate_of_profiles(steady_runs(), with_gap(steady_runs())) == "open");
  CHECK(gate_of_profiles(with_gap(steady_runs()), steady_runs(1e9, 4e6)) == "open");
  CHECK(gate_of_profiles(steady_runs(), with_gap(steady_runs(1e9, 4e6))) == "failed");
  CHECK(gate_of_profiles(with_gap(steady_runs()), steady_runs(4e9)) == "failed");
  std::vector<ProfileRun> only_warned = with_gap(steady_runs());
  only_warned[1].figures["gaps"] = 0;
  CHECK(gate_of_profiles(steady_runs(), only_warned) == "passed");
}

TEST_CASE("a comparison keeps namesakes of two groups apart, and says when the arguments differ") {
  const auto read_write = [](ProfileEntry entry) {
    entry.group = "rwlock";
    return entry;
  };
  ProfileRun old_run =
      profile_run({lock_entry("a", 900), read_write(lock_entry("a", 100)), lock_entry("b", 50)});
  ProfileRun new_run =
      profile_run({lock_entry("a", 90), read_write(lock_entry("a", 200)), read_write(lock_entry("b", 25))});
  old_run.command = {"old/xz", "-T1"};
  new_run.command = {"new/xz", "-T2"};
  const Results before{{}, summarise_profiles({old_run})};
  const Results after{{}, summarise_profiles({new_run})};
  const Comparison comparison = compare(before, after);
  REQUIRE(comparison.rows.size() == 4);
  CHECK(comparison.rows[1].judgement.median.value == Approx(2));
  CHECK(comparison.rows[2].judgement.median.value == Approx(0.1));
  CHECK(comparison.rows[3].judgement.median.value == Approx(0.5));
  CHECK(comparison.notes ==
        std::vector<std::string>{"server: the programs' arguments differ, '-T1' and '-T2'"});
}

TEST_CASE("a profile's picture keeps an interval that reaches zero, and a function's name") {
  const std::string name = "made in Cache::put(Key const&, void (*)(int)) const #2";
  const Chart chart = profile_charts(
      summarise_profiles({profile_run({lock_entry(name, 1e6)}), profile_run({lock_entry(name, 9e6)})})[0])[0];
  CHECK(chart.categories == std::vector<std::string>{"in Cache::put #2"});
  CHECK(chart.curves[0].dots[0].y.low == 0);
}

}  // namespace
}  // namespace rib
