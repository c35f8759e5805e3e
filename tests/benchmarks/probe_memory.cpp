// Compares the memory system's figures with a plain chase and with likwid-bench, in turn and on the same
// CPUs.
//   probe_memory [PART...]
// `probe` takes turns with whole probes, which last so long that a busy host changes meanwhile. `latencies`
// and `bandwidths` take turns with the probe's single points, as experiments, and so see the host as the peer
// does. Targets: the latencies within 10% of the chase's, each bandwidth at least 95% of the best like
// kernel's, and at most 15 s for --memory on two cores.

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <optional>

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

using Readings = std::map<std::string, std::vector<double>>;

struct Bandwidth {
  std::string quantity;
  std::string kernel;    ///< the stem of likwid-bench's names
  std::string settings;  ///< of the stream
  bool uses_all_cpus = false;
};
const std::vector<Bandwidth> bandwidths = {
    {"memory_copy_bandwidth", "copy", "access = 'copy'"},
    {"memory_stream_write_bandwidth", "store_mem", "access = 'write'\nnon_temporal = true"},
    {"memory_stream_copy_bandwidth", "copy_mem", "access = 'copy'\nnon_temporal = true"},
    {"all_core_bandwidth", "load", "access = 'read'", true},
    {"all_core_write_bandwidth", "store", "access = 'write'", true}};
const std::map<std::string, std::string> latencies = {{"random_access_latency", "small"},
                                                      {"huge_page_latency", "huge"}};
const Words widths = {"_sse", "_avx", "_avx512"};

/// The time of the option runs from the line that announces it to the end.
void sample_ours(Readings& ours) {
  const Session session;
  const std::string line =
      fmt::format("{} probe --memory --format csv 2>&1 >{}", shell_word((build_folder() / "rib").native()),
                  shell_word(session.path("rows").native()));
  std::optional<std::chrono::steady_clock::time_point> start;
  {
    const std::unique_ptr<FILE, int (*)(FILE*)> errors(popen(line.c_str(), "r"), pclose);
    for (std::array<char, 1024> text{};
         errors && std::fgets(text.data(), text.size(), errors.get()) != nullptr;) {
      if (std::string_view(text.data()).starts_with("Probing the memory"))
        start = std::chrono::steady_clock::now();
    }
  }
  ours["seconds"].push_back(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start.value()).count());
  for (const CsvRow& row : parse_csv(read_file(session.path("rows")))) {
    ours[row.at("quantity")].push_back(row.at("measured").empty() ? NAN : std::stod(row.at("measured")));
    if (row.at("quantity").starts_with("prefetch"))
      fmt::print("  {}: {} {} to {} {}\n", row.at("quantity"), row.at("status"), row.at("low"),
                 row.at("high"), row.at("reason"));
  }
}

/// In GB/s. Both sides count the bytes that the instructions read and write. NaN if the CPU lacks the kernel.
double likwid_bandwidth(const std::string& kernel, bool uses_all_cpus) {
  const std::vector<int> cpus = allowed_cpus();
  Words command = {"likwid-bench",
                   "-t",
                   kernel,
                   "-i",
                   "8",
                   "-W",
                   fmt::format("N:268MB:{}", uses_all_cpus ? cpus.size() : 1)};
  if (!uses_all_cpus) command.insert(command.begin(), {"taskset", "-c", std::to_string(cpus.back())});
  const std::string out = run_process(command).out;
  const std::size_t at = out.find("MByte/s:");
  return at == std::string::npos ? NAN : std::stod(out.substr(at + 8)) / 1000;
}

double plain_chase_ns(const std::string& pages) {
  return std::stod(output_of({"taskset", "-c", std::to_string(allowed_cpus().back()),
                              build_folder() / "tests/benchmarks/plain_chase", pages}));
}

CsvRow one_run(const std::string& experiment) {
  const Session session;
  session.write("e.toml", "runs = 1\nwarmup = 1\n" + experiment);
  return session.rows({"run", "e.toml", "-o", "s.db"}).at(0);
}

double stream_bandwidth(const Bandwidth& one) {
  const std::size_t threads = one.uses_all_cpus ? allowed_cpus().size() : 1;
  const std::string stream = fmt::format("workload = 'stream'\nsize = '{}MiB'\npage_size = 'huge'\n{}\n",
                                         256 / threads, one.settings);
  std::string experiment = "repeats = 9\n[measure]\n" + stream;
  for (std::size_t i = 1; i < threads; ++i)
    experiment += "[[interfere]]\nplacement = 'other-core'\nwide = true\nstep = '1MiB'\n" + stream;
  const CsvRow row = one_run(experiment);
  double total = 1 / std::stod(row.at("ns_per_op"));
  for (std::size_t i = 1; i < threads; ++i)
    total += std::stod(row.at(fmt::format("interfere{}.ops_per_s", i))) / 1e9;
  return total;
}

bool latency_agrees(const std::string& quantity, const Readings& ours, const Readings& peers) {
  return at_most("apart by", std::abs(paired_ratio(quantity, ours.at(quantity), peers.at(quantity)) - 1),
                 0.1);
}

bool bandwidth_suffices(const std::string& quantity, const Readings& ours, const Readings& peers) {
  const std::string best = std::ranges::max(
      widths, {}, [&](const std::string& width) { return std::fmax(median(peers.at(quantity + width)), 0); });
  return at_least(
      "ratio", paired_ratio(quantity + " and " + best, ours.at(quantity), peers.at(quantity + best)), 0.95);
}

void sample_likwid(const Bandwidth& one, Readings& peers) {
  for (const std::string& width : widths)
    peers[one.quantity + width].push_back(likwid_bandwidth(one.kernel + width, one.uses_all_cpus));
}

bool whole_probes_agree() {
  Readings ours;
  Readings peers;
  take_turns(
      3, [&] { sample_ours(ours); },
      [&] {
        for (const auto& [quantity, pages] : latencies) peers[quantity].push_back(plain_chase_ns(pages));
        for (const Bandwidth& one : bandwidths) sample_likwid(one, peers);
      });
  bool is_met = at_most(fmt::format("seconds for --memory, of {:.1f}", fmt::join(ours.at("seconds"), " ")),
                        median(ours.at("seconds")), 15);
  for (const auto& [quantity, pages] : latencies) is_met &= latency_agrees(quantity, ours, peers);
  for (const Bandwidth& one : bandwidths) is_met &= bandwidth_suffices(one.quantity, ours, peers);
  return is_met;
}

bool latencies_agree() {
  bool is_met = true;
  for (const auto& latency : latencies) {
    const std::string experiment = fmt::format(
        "repeats = 48\n[measure]\nworkload = 'pointer-chase'\nsize = '512MiB'\nstride = 128\nloads = "
        "16384\npage_size = '{}'\n",
        latency.second);
    Readings ours;
    Readings peers;
    take_turns(
        15, [&] { ours[latency.first].push_back(std::stod(one_run(experiment).at("ns_per_op"))); },
        [&] { peers[latency.first].push_back(plain_chase_ns(latency.second)); });
    is_met &= latency_agrees(latency.first, ours, peers);
  }
  return is_met;
}

bool bandwidths_suffice() {
  bool is_met = true;
  for (const Bandwidth& one : bandwidths) {
    Readings ours;
    Readings peers;
    take_turns(
        6, [&] { ours[one.quantity].push_back(stream_bandwidth(one)); }, [&] { sample_likwid(one, peers); });
    is_met &= bandwidth_suffices(one.quantity, ours, peers);
  }
  return is_met;
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib::test;
  return status_of([&] {
    if (!rib::program_exists("likwid-bench")) throw std::runtime_error("install the package likwid");
    return meets_chosen(
        {{"probe", whole_probes_agree}, {"latencies", latencies_agree}, {"bandwidths", bandwidths_suffice}},
        {argv + 1, argv + argc});
  });
}
