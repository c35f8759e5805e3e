// Usage: lzw_against_ncompress [FILE]
// Both sides read FILE (by default a tar of /usr/include) and write a .Z file in the current folder.
// Targets: no slower, at most 3% larger, and no more memory for FILE than for 1 MiB.

#include <fcntl.h>
#include <sys/resource.h>

#include "platform/timer.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/temporary_folder.hpp"
#include "workloads/lzw/file_compressor.hpp"
#include "workloads/lzw/source_text.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

void compress(const fs::path& input, const fs::path& output, unsigned maxbits) {
  lzw::FileCompressor(FileDescriptor::open(input, O_RDONLY), maxbits)
      .compress_all(FileDescriptor::open(output, O_WRONLY | O_CREAT | O_EXCL));
}

void ncompress(const fs::path& input, const fs::path& output, unsigned maxbits) {
  output_of({"sh", "-c", R"(exec compress -f -b "$0" <"$1" >"$2")", std::to_string(maxbits), input, output});
}

double seconds(decltype(compress) compressor, const fs::path& input, const fs::path& output,
               unsigned maxbits) {
  fs::remove(output);
  const std::int64_t start_ns = monotonic_ns();
  compressor(input, output, maxbits);
  return static_cast<double>(monotonic_ns() - start_ns) * 1e-9;
}

bool memory_is_flat(const fs::path& input, const TemporaryFolder& folder) {
  const auto peak_kib_after = [&](const fs::path& file) {
    seconds(compress, file, folder / "ours.Z", lzw::most_bits);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  lzw::write_source_text(FileDescriptor::open(folder / "small", O_WRONLY | O_CREAT), 1 << 20, 1);
  const long small_kib = peak_kib_after(folder / "small");
  const long large_kib = peak_kib_after(input);
  fmt::print("Peak memory: {} KiB for 1 MiB, {} KiB for {} MiB\n", small_kib, large_kib,
             fs::file_size(input) >> 20);
  return large_kib <= small_kib + 256;  // the kernel counts resident pages in batches
}

bool keeps_up(const fs::path& input, const TemporaryFolder& folder, unsigned maxbits) {
  std::vector<double> ours;
  std::vector<double> theirs;
  take_turns(
      5, [&] { ours.push_back(seconds(compress, input, folder / "ours.Z", maxbits)); },
      [&] { theirs.push_back(seconds(ncompress, input, folder / "theirs.Z", maxbits)); });
  const std::uintmax_t our_bytes = fs::file_size(folder / "ours.Z");
  const std::uintmax_t their_bytes = fs::file_size(folder / "theirs.Z");
  fmt::print("{} bits: {:.2f} s and {} B; ncompress {:.2f} s and {} B\n", maxbits, median(ours), our_bytes,
             median(theirs), their_bytes);
  return median(ours) <= median(theirs) && our_bytes * 100 <= their_bytes * 103;
}

bool benchmark(fs::path input) {
  const TemporaryFolder folder(fs::current_path());
  if (input.empty()) {
    input = folder / "include.tar";
    output_of({"tar", "-cf", input, "-C", "/usr", "include"});
    FileDescriptor::open(input, O_RDONLY).sync();
  }
  bool met = memory_is_flat(input, folder);
  for (const unsigned maxbits : {12U, 16U}) met &= keeps_up(input, folder, maxbits);
  return met;
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::benchmark(argc > 1 ? argv[1] : ""); });
}
