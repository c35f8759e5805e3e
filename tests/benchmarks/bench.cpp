// How long rib bench takes, and the bracket of C. Arguments choose among the parts: time, overhead and
// bracket.

#include "platform/timer.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string built(const std::string& name) { return build_folder() / "tests/benchmarks" / name; }

double seconds_for(const Session& session, std::size_t count, const Words& options = {}) {
  Words command = {"bench", built("bench_many.so"),     "--main-arg", std::to_string(count),
                   "-o",    fmt::format("{}.db", count)};
  command.insert(command.end(), options.begin(), options.end());
  const std::int64_t start = monotonic_ns();
  const std::vector<CsvRow> rows = session.rows(command);
  const double seconds = static_cast<double>(monotonic_ns() - start) / 1e9;
  if (rows.size() != count) throw std::runtime_error("some benchmarks have no row");
  fmt::print("{} benchmarks take {:.1f} s\n", count, seconds);
  return seconds;
}

/// Each command measures the conditions too, as a user's first does.
bool duration() {
  const double few = seconds_for(Session(), 10);
  const double many = seconds_for(Session(), 100);
  return all_met({at_most("seconds for 100", many, 150), at_most("100 over 10", many / few, 10)});
}

/// With the least of measuring, so that whatever grows faster than the suite shows the more.
bool overhead() {
  const Words least = {"--runs", "1", "--repeats", "1"};
  const Session session;  // so that cold means the same for both
  const double few = seconds_for(session, 100, least);
  return at_most("1,000 over 100, with one sample each", seconds_for(session, 1000, least) / few, 10);
}

bool bracket() {
  const Session session;
  session.write("nothing.c", "#include <rib/rib.h>\nstatic void nothing(void) {}\nRIB_FUNCTION(nothing)\n");
  session.write(
      "both.toml",
      "plugin = 'nothing.c'\nruns = 20\nrepeats = 2000\n[measure]\nworkload = ['empty', 'nothing']\n");
  std::map<std::string, double> ns;
  // The mean, since the timer is too coarse for a median.
  for (const CsvRow& row : session.rows({"run", "both.toml"}))
    ns[row.at("measure.workload")] = std::stod(row.at("mean_ns"));
  fmt::print("An empty C function takes {:.1f} ns, and the C++ bracket {:.1f}\n", ns.at("nothing"),
             ns.at("empty"));
  return at_most("C over C++", ns.at("nothing") / ns.at("empty"), 1.3);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    return meets_chosen({{"bracket", bracket}, {"overhead", overhead}, {"time", duration}},
                        {argv + 1, argv + argc});
  });
}
