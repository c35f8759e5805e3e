#include <random>
#include <string>

#include "base/files.hpp"
#include "base/process.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "workloads/lzw/compressor.hpp"
#include "workloads/lzw/source_text.hpp"

namespace rib::test {
namespace {

std::string source_text(std::uint64_t bytes, std::uint64_t seed) {
  const auto file = FileDescriptor::in_memory("text");
  lzw::write_source_text(file, bytes, seed);
  return file.contents();
}

std::string random_bytes(std::size_t count, std::uint64_t seed, unsigned alphabet = 256) {
  std::mt19937_64 random(seed);
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % alphabet);
  return bytes;
}

/// Stretches of different kinds, at whose borders the ratio falls and the table is cleared.
std::string patchwork(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes;
  for (int stretch = 0; stretch < 2; ++stretch) {
    bytes += source_text(random() % 200'000, random());
    bytes += random_bytes(random() % 120'000, random());
    bytes += std::string(random() % 50'000, static_cast<char>(random()));
    bytes += random_bytes(random() % 50'000, random(), 3);
  }
  return bytes;
}

/// Feeds the compressor `piece_bytes` at a time.
std::string compress(std::string_view input, unsigned maxbits, std::size_t piece_bytes = lzw::buffer_bytes) {
  lzw::Compressor compressor(maxbits);
  std::string stream;
  const auto drain = [&] {
    stream += compressor.output();
    compressor.drop_output();
  };
  compressor.begin();
  while (!input.empty()) {
    input.remove_prefix(compressor.consume(input.substr(0, piece_bytes)));
    if (compressor.output_full()) drain();
  }
  compressor.finish();
  while (!compressor.output().empty()) drain();
  return stream;
}

// A bool, so that a failure does not print megabytes.
bool restores(const std::string& stream, const std::string& input, const std::string& decoder = "gzip") {
  const ProcessResult result = run_process({decoder, "-dc"}, stream);
  return result.status == 0 && result.out == input;
}

TEST_CASE("gzip restores every kind of input at every maxbits") {
  static const std::map<std::string, std::string> inputs = {{"empty", ""},
                                                            {"one byte", std::string(1, '\xff')},
                                                            {"random", random_bytes(200'000, 1)},
                                                            {"zeros", std::string(300'000, '\0')},
                                                            {"two symbols", random_bytes(100'000, 2, 2)},
                                                            {"patchwork", patchwork(3)},
                                                            {"large", source_text(2 * MiB, 4)}};
  const unsigned maxbits = GENERATE(range(9U, 17U));
  for (const auto& [kind, input] : inputs) {
    CAPTURE(kind, maxbits);
    CHECK(restores(compress(input, maxbits), input));
  }
}

TEST_CASE("a stream may end anywhere around a widening, a CLEAR or a full buffer") {
  const std::string input = random_bytes(7400, 5);  // about a code a byte
  const auto [maxbits, from] = GENERATE(table<unsigned, std::size_t>({{9, 248}, {12, 248}, {9, 7225}}));
  for (std::size_t length = from; length < from + 24; ++length) {
    CAPTURE(maxbits, length);
    CHECK(restores(compress(input.substr(0, length), maxbits), input.substr(0, length)));
  }
}

TEST_CASE("the stream does not depend on how the input is cut") {
  const std::string input = patchwork(6);
  const std::size_t piece_bytes = GENERATE(1U, 777U, 1'000'000U);
  CHECK((compress(input, 11, piece_bytes) == compress(input, 11)));
}

TEST_CASE("ncompress restores the stream, which is at most 3% larger than its own") {
  const unsigned maxbits = GENERATE(range(10U, 17U));
  const std::string input = patchwork(maxbits);
  const std::string ours = compress(input, maxbits);
  const std::string theirs = run_process({"compress", "-c", "-b", std::to_string(maxbits)}, input).out;
  CAPTURE(maxbits);
  CHECK(ours.size() * 100 <= theirs.size() * 103);
  CHECK(restores(ours, input, "compress"));
}

TEST_CASE("the size stays within 3% of ncompress's on a long input") {
  const std::string input = source_text(8 * MiB, 7) + patchwork(8) + patchwork(9);
  const std::string ours = compress(input, 12);
  CHECK(ours.size() * 100 <= run_process({"compress", "-c", "-b", "12"}, input).out.size() * 103);
  CHECK(restores(ours, input));
}

TEST_CASE("a table that no longer suits the input is cleared") {
  const std::string text = source_text(50'000, 11);
  const std::string other = random_bytes(500'000, 12, 2);
  // With the table that the text filled, each byte of `other` would take a whole code.
  CHECK(compress(text + other, 10).size() < compress(text, 10).size() + other.size() / 3);
}

TEST_CASE("the dictionary doubles with each bit") {
  CHECK(lzw::Dictionary::bytes(9) == 8 * KiB);
  CHECK(lzw::Dictionary::bytes(16) == 1 * MiB);
}

TEST_CASE("generated text has the size asked for, follows its seed, and rewards a larger dictionary") {
  const std::string text = source_text(500'001, 1);
  CHECK(text.size() == 500'001);
  CHECK((text == source_text(500'001, 1)));
  CHECK((text != source_text(500'001, 2)));
  CHECK(compress(text, 16).size() < compress(text, 12).size());
  CHECK(compress(text, 16).size() > text.size() / 5);
  CHECK(compress(text, 16).size() < text.size() / 2);
}

TEST_CASE("lzw keeps its output, and every sample compresses the whole input") {
  const std::size_t bytes = GENERATE(0U, 1U, 8192U, 100'000U);
  const TemporaryFolder folder;
  const std::string input = random_bytes(bytes, 13);
  write_file(folder / "in", input);
  Instance lzw("lzw", {{"input", folder / "in"}, {"output", folder / "out.Z"}, {"maxbits", 12UL}});
  CHECK(lzw.needs().disk_bytes == 0);
  for (int sample = 0; sample < 2; ++sample) {
    const detail::Ledger& ledger = lzw.run();
    CHECK_FALSE(ledger.misused);
    CHECK(ledger.tallies[0].operations == bytes);
    CHECK(ledger.figures[0] == static_cast<double>(read_file(folder / "out.Z").size()));
  }
  CHECK(restores(read_file(folder / "out.Z"), input));
}

TEST_CASE("lzw stops the meter at each read and write, and interferes at the chosen ones") {
  const std::uint64_t every_reads = GENERATE(0U, 1U, 8U);
  const std::uint64_t every_writes = GENERATE(0U, 1U, 3U);
  constexpr std::uint64_t reads = 33;
  Instance lzw("lzw", {{"size", 260 * KiB}, {"every_reads", every_reads}, {"every_writes", every_writes}});

  const detail::Ledger& ledger = lzw.run();
  const std::uint64_t writes = static_cast<std::uint64_t>(ledger.figures[0]) / lzw::buffer_bytes;
  REQUIRE(writes > 3);
  CHECK_FALSE(ledger.misused);
  CHECK(ledger.tallies[0].segments == reads + writes);
  CHECK(ledger.interferences == 1 + (every_reads > 0 ? (reads - 1) / every_reads : 0) +
                                    (every_writes > 0 ? writes / every_writes : 0));
}

TEST_CASE("as interference, lzw compresses one buffer a call and starts again at the end") {
  Instance lzw("lzw", {{"size", 20 * KiB}}, Role::interfering);
  for (const std::uint64_t bytes : {8 * KiB, 8 * KiB, 4 * KiB, 8 * KiB}) {
    CHECK(lzw.run().tallies[0].operations == bytes);
  }
}

TEST_CASE("lzw names an input that is missing and an output that is full") {
  CHECK_THROWS_WITH(Instance("lzw", {{"input", "/no/such.tar"}}).run(), Says("/no/such.tar"));
  CHECK_THROWS_WITH(Instance("lzw", {{"size", 1 * KiB}, {"output", "/dev/full"}}).run(),
                    Says("/dev/full: No space left"));
}

}  // namespace
}  // namespace rib::test
