// Time and memory for many samples, points and runs. With a store as its argument, the time for its report.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"
#include "platform/timer.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

struct Cost {
  double seconds;
  double megabytes;  ///< the peak of rib or a worker; the sample buffer is shared and counts in both
};

double seconds_since(std::int64_t start_ns) { return static_cast<double>(monotonic_ns() - start_ns) / 1e9; }

Cost cost_of(const Session& session, const Words& arguments) {
  const std::int64_t start_ns = monotonic_ns();
  int status = 0;
  rusage usage{};
  wait4(session.start(arguments), &status, 0, &usage);
  if (status != 0) throw std::runtime_error("rib " + arguments[0] + " failed");
  return {seconds_since(start_ns), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6};
}

bool samples() {
  const Session session;
  session.write("e.toml", "runs = 1\nrepeats = 10_000_000\n[measure]\nworkload = 'empty'");
  const Cost run = cost_of(session, {"run", "e.toml", "-o", "s.db"});
  const Cost summary = cost_of(session, {"summary", "s.db"});
  fmt::print("Ten million samples of one point take {:.0f} MB on disk\n",
             static_cast<double>(file_size(session.path("s.db"))) / 1e6);
  return all_met({at_most("seconds to measure, store and summarise them", run.seconds, 20),
                  at_most("MB for that", run.megabytes, 420),
                  at_most("seconds to summarise them", summary.seconds, 10),
                  at_most("MB for that", summary.megabytes, 420)});
}

bool points() {
  const auto seconds_to_plan = [](int count) {
    const std::int64_t start_ns = monotonic_ns();
    plan_of(
        fmt::format("[measure]\nworkload = 'pointer-chase'\nrounds = {{ from = 1, to = {}, step = 1 }}\n"
                    "[[interfere]]\nworkload = 'data-chain'",
                    count));
    return seconds_since(start_ns);
  };
  seconds_to_plan(1);
  const double tenth = seconds_to_plan(100'000);
  const double whole = seconds_to_plan(1'000'000);
  fmt::print("Planning a million points takes {:.1f} s\n", whole);
  return at_most("that over a hundred thousand", whole / tenth, 15);
}

bool runs() {
  const Session session;
  session.write("e.toml", "runs = 1000\n[measure]\nworkload = 'empty'\n[[interfere]]\nworkload = 'empty'");
  const pid_t rib = session.start({"run", "e.toml", "-o", "s.db"});
  const auto peak_megabytes_after = [&](int finished) {
    wait_until([&] {
      usleep(20'000);
      return session.has("s.db") && file_size(session.path("s.db")) > 0 &&
             std::stoi(session.query("s.db", "SELECT count(*) FROM worker")) >= finished;
    });
    const std::string status = read_file(fmt::format("/proc/{}/status", rib));
    return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
  };
  const double early = peak_megabytes_after(100);
  const double late = peak_megabytes_after(980);
  Session::wait_for(rib);
  fmt::print("The supervisor peaks at {:.1f} MB after 100 runs\n", early);
  return at_most("MB more near run 1000 (SQLite's cache may take 2)", late - early, 2.5);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    if (argc < 2) return all_met({samples(), runs(), points()});
    return at_most("seconds for the report",
                   cost_of(Session(), {"report", std::filesystem::absolute(argv[1]), "-o", "r.html"}).seconds,
                   10);
  });
}
