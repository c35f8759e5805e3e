// What the profiler costs, and how close its times come to those that a program takes of itself.

#include <cmath>
#include <sstream>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string subject() { return build_folder() / "tests/benchmarks/profiler_subject"; }

std::string profiled(const Session& session, const std::string& name, const Words& options = {}) {
  Words command = {build_folder() / "rib", "profile", "-o", session.path("p.db")};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--", subject(), name});
  return output_of(command);
}

bool lock_is_cheap() {
  const Session session;
  std::vector<double> ours;
  std::vector<double> theirs;
  take_turns(
      15, [&] { ours.push_back(std::stod(profiled(session, "lock"))); },
      [&] {
        theirs.push_back(std::stod(output_of({"env", "LD_PRELOAD=./minimal_interposer.so", subject(), "lock"},
                                             build_folder() / "tests/benchmarks")));
      });
  fmt::print(
      "A free lock and unlock: {:.1f} ns alone, {:.1f} ns with three timer readings, {:.1f} ns profiled\n",
      std::stod(output_of({subject(), "lock"})), median(theirs), median(ours));
  return at_most("profiled over minimal", median(ours) / median(theirs), 1.3);
}

bool idle_region_is_cheap() {
  fmt::print("An empty region: {:.1f} ns when recorded\n", std::stod(profiled(Session(), "region")));
  return at_most("ns when idle, with its loop", std::stod(output_of({subject(), "region"})), 2);
}

bool times_are_right(const std::string& name, const Words& options) {
  const Session session;
  std::istringstream truths(profiled(session, name, options));
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : session.rows({"summary", "p.db"})) rows[row.at("name")] = row;
  fmt::print("Known {}, error in %:\n", name);
  bool met = true;
  std::string row;
  std::string column;
  for (double truth = 0; truths >> row >> column >> truth;) {
    // User and kernel time are sampled, and come with their own error.
    const std::string& stated_ns = rows.at(row).at("split_error_ns");
    met &= at_most(fmt::format("{} {}", row, column),
                   100 * std::abs(std::stod(rows.at(row).at(column)) / truth - 1),
                   stated_ns.empty() ? 10 : std::round(100 * std::stod(stated_ns) / truth));
  }
  return met && !row.empty();
}

}  // namespace
}  // namespace rib::test

int main() {
  using namespace rib::test;
  return status_of([] {
    return all_met({lock_is_cheap(), idle_region_is_cheap(), times_are_right("times", {}),
                    times_are_right("modes", {"--calls"})});
  });
}
