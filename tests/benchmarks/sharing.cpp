// Holds what rib predict measures, and what rib solve works out, against the real thing.
//
//   sharing [TARGET [CASE...]]     a CASE is a victim of `pairs`, or a number of `pipelines` or `programs`

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "stats/statistics.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

Words chosen_cases;

bool is_chosen(const std::string& name) {
  return chosen_cases.empty() || std::ranges::count(chosen_cases, name) > 0;
}
double seconds_since(std::int64_t start_ns) { return static_cast<double>(monotonic_ns() - start_ns) / 1e9; }
double number(const CsvRow& row, const std::string& column) { return std::stod(row.at(column)); }

std::string stage_table(const std::string& library) {
  return fmt::format("workload = 'stage'\nlibrary = '{}'\n", library);
}
std::string plugin_line() {
  return fmt::format("plugin = '{}'\n", (build_folder() / "tests/benchmarks/stages_plugin.so").native());
}

/// Errors against a truth, and the seconds of the commands.
struct Tally {
  std::vector<double> errors;
  std::vector<double> seconds;

  void compare(const std::string& what, double ours, double truth) {
    errors.push_back(std::abs(ours / truth - 1));
    fmt::print("    {}: {:.3f} against {:.3f}, {:+.2f}%\n", what, ours, truth, 100 * (ours / truth - 1));
  }
  std::vector<CsvRow> time(const Session& session, const Words& command) {
    const std::int64_t start_ns = monotonic_ns();
    std::vector<CsvRow> rows = session.rows(command);
    fmt::print("  {} took {:.2f} s\n", join(command, " "), seconds.emplace_back(seconds_since(start_ns)));
    return rows;
  }
};

/// The truth is an experiment of 60 runs of 150 samples, half of them before the prediction and half after.
bool pairs() {
  Tally tally;
  for (const std::string victim : {"btree", "fftw", "fmt", "inflate", "json", "re2", "regex", "sqlite"}) {
    for (const std::string neighbour : {"deflate", "json", "sort", "sqlite"}) {
      if (!is_chosen(victim)) continue;
      const Session session;
      session.write("victim.toml", plugin_line() + "[measure]\n" + stage_table(victim));
      session.write("neighbour.toml", plugin_line() + "[measure]\n" + stage_table(neighbour));
      session.write("long.toml", "runs = 30\nrepeats = 150\n" + read_file(session.path("victim.toml")) +
                                     "[[interfere]]\n" + stage_table(neighbour));
      const auto truth = [&] {
        return number(session.rows({"run", "long.toml", "-o", "long.db"}).at(0), "slowdown");
      };
      truth();
      const CsvRow row =
          tally.time(session, {"predict", "victim.toml", "neighbour.toml", "-o", "s.db"}).at(0);
      tally.compare(fmt::format("{} beside {}", victim, neighbour), number(row, "predicted"), truth());
    }
  }
  return all_met({at_most("the median error", median(tally.errors), 0.02),
                  at_most("the longest command, in seconds", std::ranges::max(tally.seconds), 3)});
}

/// The truth is 16 processes of a plain program, half of them before the prediction and half after.
bool pipelines() {
  const std::vector<Words> all = {
      {"json", "sqlite", "deflate"}, {"inflate", "json", "re2"},
      {"re2", "btree", "fmt"},       {"sqlite", "fmt", "regex", "deflate"},
      {"fftw", "sort", "fmt"},       {"inflate", "re2", "json", "btree", "sqlite"}};
  Tally tally;
  Tally times;
  for (std::size_t p = 0; p < all.size(); ++p) {
    if (!is_chosen(std::to_string(p + 1))) continue;
    const Session session;
    Words command = {"predict", "--pipeline", "-o", "s.db", "--cpu", std::to_string(allowed_cpus().back())};
    Words plain = {"taskset", "-c", command.back(), build_folder() / "tests/benchmarks/stages_plain"};
    for (const std::string& library : all[p]) {
      session.write(command.emplace_back(library + ".toml"),
                    plugin_line() + "[measure]\n" + stage_table(library));
      plain.push_back(library);
    }
    std::array<std::vector<double>, 4> truths;
    const auto run_plain = [&] {
      for (int process = 0; process < 8; ++process) {
        std::istringstream figures(output_of(plain));
        for (std::vector<double>& values : truths) figures >> values.emplace_back();
      }
    };
    run_plain();
    const std::vector<CsvRow> rows = tally.time(session, command);
    run_plain();
    std::size_t batch = 0;
    for (const CsvRow& row : rows) {
      if (row.at("stage") != "total") continue;
      const double truth = geometric_estimate(truths.at(++batch)).value;
      tally.compare("the slowdown in batches of " + row.at("batch"), number(row, "slowdown"), truth);
      times.compare("its microseconds", number(row, "ns") / 1e3, truth * median(truths[0]) / 1e3);
    }
  }
  fmt::print(
      "  the times, which move with the machine's speed: a median error of {:.4f}, and a worst of {:.4f}\n",
      median(times.errors), std::ranges::max(times.errors));
  return all_met({at_most("the median error", median(tally.errors), 0.02),
                  at_most("the worst", std::ranges::max(tally.errors), 0.06),
                  at_most("the longest command, in seconds", std::ranges::max(tally.seconds), 15)});
}

/// A shell's line on one CPU, in a process group of its own.
pid_t start_line(const Session& session, const std::string& line, int cpu) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  setpgid(child, child);
  if (child > 0) return child;
  pin_to(cpu);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  if (chdir(session.path().c_str()) == 0) execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
  _exit(127);
}

/// Its CPU time and its wall time.
std::array<double, 2> seconds_of(const Session& session, const std::string& line, int cpu) {
  const std::int64_t start_ns = monotonic_ns();
  int status = 0;
  rusage used{};
  wait4(start_line(session, "exec " + line, cpu), &status, 0, &used);
  if (status != 0) throw std::runtime_error(line + " failed");
  return {static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
              static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6,
          seconds_since(start_ns)};
}

/// The victim runs alone, and then beside a shell that starts the neighbour again and again. The rows are in
/// the order of the answer.
std::array<double, 2> shell_slowdowns(const Session& session, const std::array<std::string, 2>& lines,
                                      std::size_t row) {
  const std::vector<int> cpus = allowed_cpus();
  const bool is_apart = row >= 2;
  const bool is_first = row % 2 == 0;
  const int own = is_apart && !is_first ? cpus.front() : cpus.back();
  const std::array alone = seconds_of(session, lines[row % 2], own);
  const pid_t loop = start_line(session, "while :; do " + lines[1 - row % 2] + "; done",
                                is_apart && is_first ? cpus.front() : cpus.back());
  usleep(20'000);
  const std::array beside = seconds_of(session, lines[row % 2], own);
  kill(-loop, SIGKILL);
  waitpid(loop, nullptr, 0);
  return {beside[0] / alone[0], beside[1] / alone[1]};
}

/// The truth is the median of 16 rounds, half of them before the prediction and half after.
bool programs() {
  const std::string zstd = "zstd -q -9 --single-thread --no-asyncio -c big.txt";
  const std::string xz = "xz -T1 -6 -c small.txt";
  const std::string gzip = "gzip -6 -c big.txt";
  const std::string sort = "sort --parallel=1 -R small.txt";
  const std::string hash =
      "md5sum big.txt big.txt big.txt big.txt big.txt big.txt big.txt big.txt big.txt big.txt";
  const std::string python = "/usr/bin/python3 words.py";
  const std::string sqlite = "sqlite3 :memory: '.read orders.sql'";
  const std::string waits = "/usr/bin/python3 waits.py";
  const std::vector<std::array<std::string, 2>> all = {{zstd, python}, {xz, sqlite}, {gzip, hash},
                                                       {sort, zstd},   {python, xz}, {sqlite, gzip},
                                                       {hash, sort},   {waits, zstd}};
  const Session session;
  session.shell("seq 1 7 5000000 | rev >big.txt && head -c 500000 big.txt >small.txt");
  session.write("words.py", "words = {str(i * 7919): i for i in range(250000)}\nprint(len(sorted(words)))\n");
  session.write("waits.py",
                "import time\nfor _ in range(20):\n    sum(range(200000))\n    time.sleep(0.003)\n");
  session.write(
      "orders.sql",
      "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)"
      " SELECT i, i * 7919 % 10007 AS k FROM n;\nCREATE INDEX k ON t(k);\nSELECT count(DISTINCT k) FROM "
      "t;\n");
  Tally cpu;
  Tally wall;
  for (std::size_t p = 0; p < all.size(); ++p) {
    if (!is_chosen(std::to_string(p + 1))) continue;
    std::array<std::array<std::vector<double>, 2>, 4> truths;
    const auto run_in_shell = [&] {
      for (std::size_t turn = 0; turn < 8 * truths.size(); ++turn) {
        const std::array both = shell_slowdowns(session, all[p], turn % truths.size());
        for (const std::size_t clock : {0U, 1U}) truths[turn % truths.size()][clock].push_back(both[clock]);
      }
    };
    run_in_shell();
    const std::vector<CsvRow> rows =
        cpu.time(session, {"predict", "--commands", all[p][0], all[p][1], "-o", "s.db"});
    run_in_shell();
    for (std::size_t r = 0; r < rows.size(); ++r) {
      const std::string what = fmt::format("program {}, {}", r % 2 + 1, rows[r].at("placement"));
      cpu.compare(what + ", CPU", number(rows[r], "predicted"), median(truths[r][0]));
      wall.compare(what + ", wall", number(rows[r], "wall_slowdown"), median(truths[r][1]));
    }
  }
  return all_met({at_most("the median error in CPU time", median(cpu.errors), 0.05),
                  at_most("and in wall time", median(wall.errors), 0.05),
                  at_most("the longest command, in seconds", std::ranges::max(cpu.seconds), 60)});
}

bool server() {
  const Session session;
  fmt::print("{}", output_of({"env", "RIB=" + (build_folder() / "rib").native(),
                              source_folder() / "examples/server/run.sh", session.path("server")}));
  const std::vector<CsvRow> rows = parse_csv(read_file(session.path("server/server.csv")));
  const auto worst = [&](const std::string& model, const std::string& unit) {
    double error = 0;
    for (const CsvRow& row : rows)
      error = std::max(error, std::abs(number(row, model + unit) / number(row, "measured" + unit) - 1));
    return error;
  };
  return all_met(
      {at_most("the worst error in throughput", worst("predicted", "_per_s"), 0.07),
       at_most("and in response time", worst("predicted", "_ms"), 0.15),
       at_least("without sharing, the worst error in throughput", worst("unshared", "_per_s"), 0.25),
       at_least("and in response time", worst("unshared", "_ms"), 0.25)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    chosen_cases.assign(argv + std::min(argc, 2), argv + argc);
    return meets_chosen(
        {{"pairs", pairs}, {"pipelines", pipelines}, {"programs", programs}, {"server", server}},
        {argv + 1, argv + std::min(argc, 2)});
  });
}
