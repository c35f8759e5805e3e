// Holds `rib watch` against a program that times itself without RIB.
//
//   watch [tight|trashed|answer|pause|redis]...

#include <cmath>
#include <future>

#include "platform/timer.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

constexpr int trials = 20;

Words subject(int steps, int trashed_kib, int pause_us = 0, int megabytes = 0) {
  return {build_folder() / "tests/benchmarks/watch_subject", std::to_string(steps),
          std::to_string(trashed_kib), std::to_string(pause_us), std::to_string(megabytes)};
}

/// The speed of a shared machine drifts, so the truth is taken on the same CPU in the same seconds.
Words pinned(Words command) {
  command.insert(command.begin(), {"taskset", "-c", "0"});
  return command;
}

std::future<double> own_ns(const Session& session, Words command) {
  command.emplace_back("timed");
  return std::async(std::launch::async,
                    [&session, command] { return std::stod(output_of(pinned(command), session.path())); });
}

CsvRow watched(const Session& session, const Words& command) {
  Words words = {"watch", "planted", "-o", "w.db", "--plots", "done", "--"};
  words.insert(words.end(), command.begin(), command.end());
  const ProcessResult result = session.rib(words);
  session.shell("mkdir -p done");
  if (result.status != 0) throw std::runtime_error(result.err);
  return session.rows({"summary", "w.db", "--answers"}).at(0);
}

double figure(const CsvRow& row, const std::string& column) {
  return row.at(column).empty() ? NAN : std::stod(row.at(column));
}

bool is_right(int trashed_kib, double tolerance, int needed) {
  const Session session;
  double right_times = 0;
  double right_slowdowns = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const int steps = std::array{200, 800, 3000, 12'000, 45'000}[static_cast<std::size_t>(trial) % 5];
    const Words command = subject(steps, trashed_kib);
    session.shell("rm -rf w.db done");
    std::future<double> own_live = own_ns(session, command);
    std::future<double> own_warm = own_ns(session, subject(steps, 0));
    const CsvRow row = watched(session, pinned(command));
    const double live_ns = own_live.get();
    const double warm_ns = trashed_kib > 0 ? own_warm.get() : live_ns;
    fmt::print(
        "    {:.0f} ns and {:.2f} times by itself; {:.0f} ns and {:.2f} times ({:.2f} to {:.2f}) by rib {}\n",
        live_ns, live_ns / warm_ns, figure(row, "live_ns"), figure(row, "slowdown"),
        figure(row, "slowdown_low"), figure(row, "slowdown_high"), row.at("reason"));
    right_times += std::abs(figure(row, "live_ns") - live_ns) <= std::max(0.1 * live_ns, 30.0) ? 1 : 0;
    right_slowdowns += std::abs(figure(row, "slowdown") * warm_ns / live_ns - 1) <= tolerance ? 1 : 0;
  }
  return all_met({at_least("live times within 10% or 30 ns", right_times, trials),
                  at_least(fmt::format("slowdowns within {}%", 100 * tolerance), right_slowdowns, needed)});
}

/// The first use on a machine also measures what makes a call lukewarm there.
bool answers_soon() {
  std::vector<double> first_s;
  std::vector<double> later_s;
  for (int trial = 0; trial < trials; ++trial) {
    const Session session;
    for (std::vector<double>* const seconds : {&first_s, &later_s}) {
      session.shell("rm -rf w.db done");
      const auto start = monotonic_ns();
      if (watched(session, subject(3000, 0, 940)).at("slowdown").empty())
        throw std::runtime_error("no slowdown");
      seconds->push_back(static_cast<double>(monotonic_ns() - start) / 1e9);
    }
  }
  fmt::print("    the medians are {:.2f} s and {:.2f} s\n", median(first_s), median(later_s));
  return all_met({at_most("seconds to the slowest answer at 1,000 calls a second, on first use",
                          std::ranges::max(first_s), 5),
                  at_most("and later", std::ranges::max(later_s), 5)});
}

bool pauses_briefly() {
  const Session session;
  std::vector<double> pauses_ms;
  pauses_ms.reserve(trials);
  for (int trial = 0; trial < trials; ++trial) {
    session.shell("rm -rf w.db done");
    pauses_ms.push_back(figure(watched(session, subject(3000, 0, 0, 100)), "pause_ns") / 1e6);
  }
  fmt::print("    the median of each trial's longest is {:.2f} ms\n", median(pauses_ms));
  return at_most("the longest pause of a 100 MB program, in ms", std::ranges::max(pauses_ms), 5);
}

/// The load is short enough for the hook to stay for most of it, and begins with the closest captures.
bool spares_redis() {
  const Session session;
  const auto seconds_under = [&](const std::string& wrapper) {
    session.shell(wrapper +
                  " redis-server --port 0 --unixsocket r.sock --save '' >/dev/null 2>&1 & until [ -S r.sock "
                  "]; do sleep 0.01; done; "
                  "date +%s.%N >times; redis-benchmark -s r.sock -t set -n 2000000 -c 4 -P 32 -q; date "
                  "+%s.%N >>times; redis-cli -s r.sock shutdown nosave; wait");
    return std::stod(
        output_of({"awk", "NR == 1 { start = $1 } END { print $1 - start }", session.path("times")}));
  };
  const std::string rib = fmt::format("'{}' watch setCommand -o w.db --", (build_folder() / "rib").native());
  std::vector<double> ours;
  std::vector<double> alone;
  take_turns(
      trials, [&] { ours.push_back(seconds_under(rib)); }, [&] { alone.push_back(seconds_under("")); });
  std::vector<double> losses;
  losses.reserve(ours.size());
  for (std::size_t i = 0; i < ours.size(); ++i) losses.push_back(100 * (1 - alone[i] / ours[i]));
  fmt::print("    {:.2f} s alone; the quartiles of the loss are {:.1f}% and {:.1f}%\n", median(alone),
             quantile(losses, 0.25), quantile(losses, 0.75));
  return at_most("the median loss of throughput, in %", median(losses), 5);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    return meets_chosen({{"tight", [] { return is_right(0, 0.1, 19); }},
                         {"trashed", [] { return is_right(4096, 0.15, 18); }},
                         {"answer", answers_soon},
                         {"pause", pauses_briefly},
                         {"redis", spares_redis}},
                        {argv + 1, argv + argc});
  });
}
