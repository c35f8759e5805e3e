#include <fcntl.h>

#include <cstdint>
#include <rib/workload.hpp>

#include "base/files.hpp"
#include "workloads/lzw/file_compressor.hpp"
#include "workloads/lzw/source_text.hpp"

namespace rib {
namespace {

/// Runs the meter between I/O calls, and lets interference in at the chosen ones.
struct Pacer {
  Meter& meter;
  std::uint64_t every_reads = 0;
  std::uint64_t every_writes = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  void have_read() {
    if (reads == 0 || (every_reads > 0 && reads % every_reads == 0)) meter.interfere();
    ++reads;
  }
  void have_written() {
    ++writes;
    if (every_writes > 0 && writes % every_writes == 0) meter.interfere();
  }
  [[gnu::always_inline]] void start() { meter.start(); }
  [[gnu::always_inline]] void stop(std::uint64_t input_bytes) { meter.stop(input_bytes); }
};

class Lzw : public Workload {
 public:
  static Declaration declare() {
    return {
        .parameters = {input_parameter("input", "The file to compress; without it, generated text"),
                       size_parameter("size", 4 * MiB, "How much text to generate when there is no input")
                           .ignored_with("input"),
                       output_parameter("output", "Where to keep the .Z file"),
                       count_parameter("maxbits", lzw::most_bits,
                                       "The widest code; each bit doubles the dictionary")
                           .at_least(lzw::fewest_bits)
                           .at_most(lzw::most_bits),
                       count_parameter("every_reads", 1,
                                       "Interference follows the first 8 KiB read, then every this many; "
                                       "0 for no more"),
                       count_parameter("every_writes", 0,
                                       "Interference also follows every this many 8 KiB writes; 0 for none")},
        .figures = {{"compressed_bytes", "The size of the .Z stream"}}};
  }

  static Needs needs(const Setup& setup) {
    constexpr double byte_ns = 8;
    const bool generated = setup.path("input").empty();
    const auto bytes = static_cast<double>(generated ? setup.bytes("size")
                                                     : std::filesystem::file_size(setup.path("input")));
    const double reads = bytes / lzw::buffer_bytes;
    const auto share = [&](std::string_view every) {
      return setup.count(every) > 0 ? 1 / static_cast<double>(setup.count(every)) : 0;
    };
    const double setup_passes = (generated ? 1 : 0) + (setup.path("output").empty() ? 0 : 1);
    return {.memory_bytes = lzw::Dictionary::bytes(maxbits(setup)) + 1 * MiB,
            .disk_bytes = generated ? std::max<std::uint64_t>(setup.bytes("size"), 1) : 0,
            .setup_ns = 1e6 + setup_passes * bytes * byte_ns,
            .call_ns = 1e4 + (setup.role() == Role::measured ? bytes : lzw::buffer_bytes) * byte_ns,
            .interferences = 1 + reads * (share("every_reads") + share("every_writes") / 2)};
  }

  explicit Lzw(const Setup& setup)
      : compressor_(input(setup), maxbits(setup)),
        role_(setup.role()),
        every_reads_(setup.count("every_reads")),
        every_writes_(setup.count("every_writes")) {
    if (setup.path("output").empty()) return;
    // In a pass of its own: a sample that is cut short would leave a stream that decodes without complaint.
    write_file(setup.path("output"), [&](const FileDescriptor& file) { compressor_.compress_all(file); });
  }

  void run(Meter& meter) override {
    Pacer pacer{.meter = meter, .every_reads = every_reads_, .every_writes = every_writes_};
    if (role_ == Role::interfering) {
      compressor_.step(sink_, pacer);
      return;
    }
    compressor_.compress_all(sink_, pacer);
    meter.report("compressed_bytes", static_cast<double>(compressor_.compressed_bytes()));
  }

 private:
  static unsigned maxbits(const Setup& setup) { return static_cast<unsigned>(setup.count("maxbits")); }

  static FileDescriptor input(const Setup& setup) {
    if (!setup.path("input").empty()) return FileDescriptor::open(setup.path("input"), O_RDONLY);
    auto file = FileDescriptor::open(setup.scratch() / "source.txt", O_RDWR | O_CREAT | O_EXCL);
    lzw::write_source_text(file, setup.bytes("size"), setup.seed());
    return file;
  }

  lzw::FileCompressor compressor_;
  // Samples write here, so that no write-back runs beside the timed work.
  FileDescriptor sink_ = FileDescriptor::open("/dev/null", O_WRONLY);
  Role role_;
  std::uint64_t every_reads_;
  std::uint64_t every_writes_;
};

RIB_REGISTER(Lzw, "lzw", "Compresses a file to .Z, with the I/O untimed; an operation is an input byte");

}  // namespace
}  // namespace rib
