// Whether ten times as many benchmarks, studies or workloads cost at most twelve times as much.

#include "platform/timer.hpp"
#include "store/database.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// `command_for` prepares a command for so many.
bool grows_linearly(const Session& session, int few, const std::function<Words(int)>& command_for) {
  const std::array commands = {command_for(few), command_for(10 * few)};
  std::array<std::vector<double>, 2> seconds;
  const auto time = [&](std::size_t size) {
    const std::int64_t start_ns = monotonic_ns();
    const ProcessResult result = session.rib(commands.at(size));
    if (result.status != 0) throw std::runtime_error(result.err);
    seconds.at(size).push_back(static_cast<double>(monotonic_ns() - start_ns) / 1e9);
  };
  take_turns(
      3, [&] { time(0); }, [&] { time(1); });
  fmt::print("    {} take {:.2f} s, and {} take {:.2f} s\n", few, median(seconds[0]), 10 * few,
             median(seconds[1]));
  return at_most("the second over the first", median(seconds[1]) / median(seconds[0]), 12);
}

std::string many_benchmarks() { return build_folder() / "tests/benchmarks/bench_many.so"; }

bool lists() {
  return grows_linearly(Session(), 2000, [](int count) {
    return Words{"bench", many_benchmarks(), "--list", "--main-arg", std::to_string(count)};
  });
}

/// One real study is copied under other names.
bool exports() {
  const Session session;
  static_cast<void>(session.rows({"ab", "pointer-chase", "jump-chase", "--runs", "2", "--repeats", "2",
                                  "--under", "lukewarm", "-o", "one.db"}));
  return grows_linearly(session, 100, [&](int count) {
    const std::string store = fmt::format("{}.db", count);
    std::filesystem::copy_file(session.path("one.db"), session.path(store));
    Database(session.path(store), false)
        .execute(fmt::format(R"(
        CREATE TEMP TABLE copy AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {}) SELECT 100 * i AS shift FROM n;
        CREATE TEMP TABLE m AS SELECT shift, measurement.* FROM measurement, copy;
        UPDATE m SET id = id + shift, point = point + shift;
        ALTER TABLE m DROP COLUMN shift;
        INSERT INTO experiment SELECT id + shift, machine, name || shift, variant, definition FROM experiment, copy;
        INSERT INTO point SELECT id + shift, experiment + shift, position, parameters, phases, skip_reason, key, written FROM point, copy;
        INSERT INTO measurement SELECT * FROM m;
        INSERT INTO series SELECT id + shift, measurement + shift, pass, phase, role, samples, segments FROM series, copy;
        INSERT INTO sample SELECT series + shift, position, ticks, operations, interfere_ticks FROM sample, copy;)",
                             count));
    return Words{"export", store};
  });
}

bool plans() {
  return grows_linearly(Session(), 100, [](int count) {
    return Words{"predict", "--all", many_benchmarks(), "--dry-run", "--main-arg", std::to_string(count)};
  });
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    return meets_chosen({{"list", lists}, {"export", exports}, {"predict", plans}}, {argv + 1, argv + argc});
  });
}
