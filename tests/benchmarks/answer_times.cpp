// How long a user waits for an answer. Each command starts with an empty cache folder, so its time includes
// measuring the conditions and FFTW's planning.

#include "base/quantile.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "platform/topology.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

double seconds_of(const Words& command, const CsvRow& files = {}, const Words& environment = {}) {
  const Session session;
  for (const auto& [name, text] : files) session.write(name, text);
  const std::int64_t start_ns = monotonic_ns();
  const ProcessResult result = session.rib(command, environment);
  if (result.status != 0 || result.out.find("not measured") != std::string::npos)
    throw std::runtime_error(result.out + result.err);
  return static_cast<double>(monotonic_ns() - start_ns) / 1e9;
}

bool sensitivity() {
  const Words command = {"sensitivity", "fft", "--set", "size=8KiB"};
  const Words large_l3 = {"HWLOC_THISSYSTEM=1",
                          fmt::format("HWLOC_SYNTHETIC=l3:1(size=1073741824) l2:{}(size=2097152) core:1 pu:1",
                                      allowed_cpus().back() + 1)};
  std::vector<double> usual;
  std::vector<double> large;
  take_turns(
      3, [&] { usual.push_back(seconds_of(command)); },
      [&] { large.push_back(seconds_of(command, {}, large_l3)); });
  return all_met({at_most("rib sensitivity of an 8 KiB FFT, the longest of three in seconds",
                          std::ranges::max(usual), 15),
                  at_most("the median with a declared L3 of 1 GiB, over that without",
                          median(large) / median(usual), 1.3)});
}

bool pairs() {
  const CsvRow files = {{"e.toml",
                         "runs = 10\nrepeats = 100\n[measure]\nworkload = 'pointer-chase'\nrounds = [22, 23, "
                         "24]\n[baseline]\nrounds = 23"}};
  return at_most("three points of 6,000 loads against a [baseline], in seconds",
                 seconds_of({"run", "e.toml"}, files), 5);
}

}  // namespace
}  // namespace rib::test

int main() {
  using namespace rib::test;
  return status_of([] { return all_met({pairs(), sensitivity()}); });
}
