// Both sides write a file in the current folder, read it once unmeasured, and then read it cold.
// Target: cold sequential reading within 15% of fio's throughput.

#include <cmath>

#include "base/text.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/instance.hpp"

namespace rib::test {
namespace {

constexpr std::uint64_t file_bytes = 128 * MiB;

struct Throughputs {
  std::vector<double> write_mib_per_s;
  std::vector<double> read_mib_per_s;
};

void sample_ours(Instance& files, Throughputs& results) {
  const detail::Ledger& ledger = files.run();
  results.write_mib_per_s.push_back(ledger.figures.at(0));
  results.read_mib_per_s.push_back(ledger.figures.at(ledger.declaration.figures.size()));
}

void sample_fio(std::uint64_t block_bytes, bool direct, Throughputs& results) {
  const TemporaryFolder folder(std::filesystem::current_path());
  const auto mib_per_s = [&](const std::string& access, std::size_t field) {
    // fio drops the file from the page cache by itself. Its hints and preallocation are not in our job.
    const std::string line =
        output_of({"fio", "--name=peer", "--filename=data", "--rw=" + access,
                   fmt::format("--size={}", file_bytes), fmt::format("--bs={}", block_bytes),
                   fmt::format("--direct={:d}", direct), "--ioengine=psync", "--end_fsync=1",
                   "--fadvise_hint=0", "--fallocate=none", "--output-format=terse", "--terse-version=3"},
                  folder.path());
    return std::stod(split(line, ';').at(field)) / 1024;
  };
  constexpr std::size_t read_field = 6;
  constexpr std::size_t write_field = 47;
  results.write_mib_per_s.push_back(mib_per_s("write", write_field));
  mib_per_s("read", read_field);
  results.read_mib_per_s.push_back(mib_per_s("read", read_field));
}

bool agrees(std::uint64_t block_bytes, bool direct) {
  Instance files("files", {{"count", 1UL},
                           {"size", file_bytes},
                           {"write_block", block_bytes},
                           {"read_block", block_bytes},
                           {"direct", direct}});
  Throughputs ours;
  Throughputs fio;
  take_turns(
      9, [&] { sample_ours(files, ours); }, [&] { sample_fio(block_bytes, direct, fio); });
  const double ratio = median(ours.read_mib_per_s) / median(fio.read_mib_per_s);
  fmt::print("{} KiB, {}: read {:.0f} MiB/s, fio {:.0f} (ratio {:.2f}); write {:.0f} MiB/s, fio {:.0f}\n",
             block_bytes / KiB, direct ? "direct" : "buffered", median(ours.read_mib_per_s),
             median(fio.read_mib_per_s), ratio, median(ours.write_mib_per_s), median(fio.write_mib_per_s));
  return std::abs(ratio - 1) <= 0.15;
}

bool benchmark() {
  const bool buffered = agrees(32 * KiB, false);
  const bool direct = agrees(1 * MiB, true);
  return buffered && direct;
}

}  // namespace
}  // namespace rib::test

int main() { return rib::test::status_of(rib::test::benchmark); }
