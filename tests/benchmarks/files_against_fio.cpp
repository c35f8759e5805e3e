// Each side has a file in the current folder, which it has read once unmeasured. They then read it in turn.
//   files_against_fio [JOB...]
// Targets: throughput within 15% of fio's, and the median and 99th percentile of single reads within 25%.

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/instance.hpp"

namespace rib::test {
namespace {

constexpr std::uint64_t file_bytes = 128 * MiB;

struct ReadJob {
  bool is_random = false;
  std::uint64_t block_bytes = 0;
  bool is_cached = false;
  bool is_direct = false;

  /// Few cold blocks are then drawn twice.
  [[nodiscard]] std::uint64_t amount_bytes() const {
    return is_random && !is_cached ? file_bytes / 16 : file_bytes;
  }
};

/// In MiB/s and ns, by the name of RIB's figure.
using Readings = std::map<std::string, std::vector<double>>;

void sample_ours(Instance& files, Readings& readings) {
  const detail::Ledger& ledger = files.run();
  const std::vector<Figure>& figures = ledger.declaration.figures;
  for (std::size_t i = 0; i < figures.size(); ++i)
    readings[figures[i].name].push_back(ledger.figures.at(figures.size() + i));
}

/// fio drops the file from the page cache unless it is told not to. Its hints and preallocation are not in
/// our job.
nlohmann::json run_fio(const ReadJob& job, const std::filesystem::path& folder, const std::string& access,
                       std::uint64_t amount_bytes) {
  const std::string out = output_of(
      {"fio", "--name=peer", "--filename=data", "--rw=" + access, fmt::format("--size={}", file_bytes),
       fmt::format("--io_size={}", amount_bytes),
       fmt::format("--bs={}", access == "randread" || !job.is_random ? job.block_bytes : 32 * KiB),
       fmt::format("--direct={:d}", job.is_direct),
       fmt::format("--invalidate={:d}", !job.is_cached || access == "write"), "--ioengine=psync",
       "--end_fsync=1", "--norandommap", "--fadvise_hint=0", "--fallocate=none", "--output-format=json"},
      folder);
  return nlohmann::json::parse(out.substr(out.find('{'))).at("jobs").at(0).at("read");
}

bool agrees(const ReadJob& job) {
  Instance files("files", {{"count", 1UL},
                           {"size", file_bytes},
                           {"phases", "read"},
                           {"read_order", job.is_random ? "random" : "sequential"},
                           {"read_block", job.block_bytes},
                           {"read_amount", job.amount_bytes()},
                           {"cached", job.is_cached ? 1.0 : 0.0},
                           {"direct", job.is_direct}});
  files.run();
  const TemporaryFolder folder(std::filesystem::current_path());
  run_fio(job, folder.path(), "write", file_bytes);
  run_fio({job.is_random, job.block_bytes, false, job.is_direct}, folder.path(), "read", file_bytes);

  Readings ours;
  Readings fio;
  take_turns(
      15, [&] { sample_ours(files, ours); },
      [&] {
        const nlohmann::json read =
            run_fio(job, folder.path(), job.is_random ? "randread" : "read", job.amount_bytes());
        fio["mib_per_s"].push_back(read.at("bw_bytes").get<double>() / MiB);
        fio["read_p50_ns"].push_back(read.at("clat_ns").at("percentile").at("50.000000"));
        fio["read_p99_ns"].push_back(read.at("clat_ns").at("percentile").at("99.000000"));
      });
  const auto is_near = [&](const std::string& figure, double limit) {
    return at_most("apart by", std::abs(paired_ratio(figure, ours.at(figure), fio.at(figure)) - 1), limit);
  };
  return all_met({is_near("mib_per_s", 0.15), is_near("read_p50_ns", 0.25), is_near("read_p99_ns", 0.25)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  using namespace rib;
  using test::agrees;
  return test::status_of([&] {
    return test::meets_chosen({{"cold-sequential",
                                [] {
                                  return agrees({false, 32 * KiB});
                                }},
                               {"cold-random",
                                [] {
                                  return agrees({true, 4 * KiB});
                                }},
                               {"cached-sequential",
                                [] {
                                  return agrees({false, 32 * KiB, true});
                                }},
                               {"cached-random",
                                [] {
                                  return agrees({true, 4 * KiB, true});
                                }},
                               {"direct",
                                [] {
                                  return agrees({false, 1 * MiB, false, true});
                                }}},
                              {argv + 1, argv + argc});
  });
}
