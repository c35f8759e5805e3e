// Whether `rib ab --commands` says of ordinary command lines what long alternating runs in a shell say.
//
//   shell_pairs [PAIR...]     without a name, all of them

#include <cmath>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

constexpr double tolerance = 0.03;

struct Pair {
  std::string name;
  std::string reference;
  std::string other;
  Words options = {};
};

std::string python(const std::string& program) { return "/usr/bin/python3 -S -c '" + program + "'"; }
std::string sum_in_sqlite(int rows) {
  return fmt::format(
      "sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n limit {}) select "
      "sum(i) from n'",
      rows);
}

const std::vector<Pair> pairs = {
    {"grep-size", "grep needle small", "grep needle large"},
    {"grep-absent", "grep absent large", "grep absent copy", {"--accept-status", "1"}},
    {"sort-equal", "sort --parallel=1 numbers", "sort --parallel=1 ./numbers"},
    {"sort-threads", "sort --parallel=1 numbers", "sort --parallel=2 numbers"},
    {"tar-gzip", "tar czf - tree", "tar cf - tree"},
    {"make-jobs", "make -s -j1", "make -s -j2"},
    {"gzip-level", "gzip -1 -c numbers", "gzip -2 -c numbers"},
    {"sha-copy", "sha256sum large", "sha256sum copy"},
    {"sqlite-slight", sum_in_sqlite(200'000), sum_in_sqlite(210'000)},
    {"sqlite-file", "sqlite3 a.db 'update t set i = i + 1 where rowid <= 100000'",
     "sqlite3 a.db 'update t set i = i + 1'"},
    {"python-slight", python("sum(range(5000000))"), python("sum(range(5400000))")},
    {"python-waits", python("import time; sum(range(5000000)); time.sleep(0)"),
     python("import time; sum(range(5000000)); time.sleep(0.002)")},
    {"pipeline", "cut -c1-3 numbers | sort | uniq -c", "cut -c1-4 numbers | sort | uniq -c", {"--shell"}},
};

constexpr std::string_view make_inputs = R"sh(set -e
yes 'a needle in a line of hay' | head -c 1M > small
yes 'a needle in a line of hay' | head -c 32M > large
cp large copy
awk 'BEGIN { for (i = 0; i < 200000; ++i) print int(rand() * 1e9) }' > numbers
mkdir tree && split -l 1000 numbers tree/
printf 'all: a b c d\na b c d:\n\tgzip -1 -c numbers | wc -c\n' > Makefile
sqlite3 a.db 'create table t as with recursive n(i) as (select 1 union all select i + 1 from n limit 200000)
              select i from n'
sync
)sh";

/// Runs its two arguments in the order A B B A for ten seconds, and writes the microseconds of each such
/// round to the descriptor 3.
constexpr std::string_view alternate = R"sh(
time_of() { local start=${EPOCHREALTIME/[.,]}; eval "$1"; ((took[$2] += ${EPOCHREALTIME/[.,]} - start)); }
for ((round = 0; SECONDS < 10; ++round)); do
  took=(0 0)
  time_of "$1" 0; time_of "$2" 1; time_of "$2" 1; time_of "$1" 0
  ((round == 0)) || echo "${took[@]}" >&3
done
)sh";

struct Truth {
  double ratio = 0;
  double low = 0;  ///< of its 95% interval
  double high = 0;
};

/// The median of the rounds' ratios, with the interval that a sign test gives. The shell goes on, for up to
/// four times as long, while it is open whether the two differ by more than the tolerance.
Truth truth_of(const Session& session, const Pair& pair) {
  std::vector<double> ratios;
  Truth truth;
  const auto holds = [&](double ratio) { return truth.low <= ratio && ratio <= truth.high; };
  for (int stretch = 0; stretch == 0 || (stretch < 4 && (holds(1 - tolerance) || holds(1 + tolerance)));
       ++stretch) {
    const std::string rounds =
        output_of({"bash", "-c", R"({ bash alternate "$1" "$2" | cat > /dev/null; } 3>&1)", "bash",
                   pair.reference, pair.other},
                  session.path());
    for (const std::string& round : split(rounds, '\n')) {
      const Words times = split(round, ' ');
      ratios.push_back(std::stod(times.at(1)) / std::stod(times.at(0)));
    }
    const double reach = std::min(0.98 / std::sqrt(static_cast<double>(ratios.size())), 0.5);
    truth = {median(ratios), quantile(ratios, 0.5 - reach), quantile(ratios, 0.5 + reach)};
  }
  return truth;
}

bool agrees_with_a_shell(const Words& chosen) {
  const Session session;
  session.write("alternate", alternate);
  output_of({"bash", "-c", std::string(make_inputs)}, session.path());
  double judged = 0;
  double opposite = 0;
  double falsely_same = 0;
  for (const Pair& pair : pairs) {
    if (!chosen.empty() && std::ranges::count(chosen, pair.name) == 0) continue;
    const Truth truth = truth_of(session, pair);
    Words command = {"ab", "--commands", pair.reference, pair.other, "--budget", "10s", "--format", "csv"};
    command.insert(command.end(), pair.options.begin(), pair.options.end());
    const ProcessResult result = session.rib(command);
    if (result.status != 0) throw std::runtime_error(pair.name + ": " + result.err);
    const CsvRow row = parse_csv(result.out).at(0);
    const std::string& verdict = row.at("verdict");
    ++judged;
    opposite += (verdict == "faster" && truth.low > 1) || (verdict == "slower" && truth.high < 1) ? 1 : 0;
    falsely_same += verdict == "same" && std::abs(truth.ratio - 1) > tolerance ? 1 : 0;
    const std::size_t method = std::min(result.err.find("This compares"), result.err.size());
    fmt::print("{:14} shell {:.3f} ({:.3f} to {:.3f})  rib {:.5} ({:.5} to {:.5}) {}\n    {}\n", pair.name,
               truth.ratio, truth.low, truth.high, row.at("ratio"), row.at("ratio_low"), row.at("ratio_high"),
               verdict, result.err.substr(method, result.err.find('\n', method) - method));
    std::fflush(stdout);
  }
  return all_met({at_least("pairs", judged, chosen.empty() ? 12 : static_cast<double>(chosen.size())),
                  at_most("opposite verdicts", opposite, 0),
                  at_most("verdicts of same where the truth is over 3%", falsely_same, 0)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] { return agrees_with_a_shell({argv + 1, argv + argc}); });
}
