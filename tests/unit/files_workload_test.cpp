#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "platform/mapping.hpp"
#include "platform/page_cache.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "workloads/files/file_set.hpp"
#include "workloads/files/file_system.hpp"
#include "workloads/files/job.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;
using files::Block;
using files::Schedule;

std::vector<Block> blocks_of(Schedule schedule) {
  std::vector<Block> blocks;
  schedule.pass([&](const Block& block) { blocks.push_back(block); });
  return blocks;
}

std::vector<Block> blocks_of(std::size_t count, files::Stream each, bool interleaved = false,
                             std::uint64_t seed = 0) {
  return blocks_of(Schedule(std::vector(count, each), interleaved, seed));
}

double reported(const detail::Ledger& ledger, const std::string& figure) {
  const std::vector<Figure>& all = ledger.declaration.figures;
  return ledger.figures.at(
      all.size() + static_cast<std::size_t>(std::ranges::find(all, figure, &Figure::name) - all.begin()));
}

/// Two written files of 256 KiB, on the disk.
struct Written {
  Written() {
    set.create();
    for (const Block& block : blocks_of(2, {bytes, 10'000})) set.write(block);
  }
  [[nodiscard]] FileDescriptor open(std::size_t file) const {
    return FileDescriptor::open(set.path(file), O_RDWR);
  }

  static constexpr std::uint64_t bytes = 256 * KiB;
  TemporaryFolder folder{fs::current_path()};
  files::FileSet set{folder.path(), {.files = 2, .file_bytes = bytes, .call_bytes = 3000}, 1};
};

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t total = 0;
  for (const auto& entry : fs::directory_iterator(folder)) total += entry.file_size();
  return total;
}

TEST_CASE("files are visited one after another, or a block of each in turn") {
  CHECK(blocks_of(2, {25, 10}, false) ==
        std::vector<Block>{{0, 0, 10}, {0, 10, 10}, {0, 20, 5}, {1, 0, 10}, {1, 10, 10}, {1, 20, 5}});
  CHECK(blocks_of(2, {25, 10}, true) ==
        std::vector<Block>{{0, 0, 10}, {1, 0, 10}, {0, 10, 10}, {1, 10, 10}, {0, 20, 5}, {1, 20, 5}});
}

TEST_CASE("random reading draws with replacement, and the same blocks in both modes") {
  const std::uint64_t seed = GENERATE(0U, 1U, 2U);
  const std::uint64_t blocks = GENERATE(256U, 1000U, 2048U);
  const std::vector<Block> separate = blocks_of(4, {blocks * 8, 8, true}, false, seed);
  std::vector<Block> interleaved = blocks_of(4, {blocks * 8, 8, true}, true, seed);
  std::ranges::stable_sort(interleaved, {}, &Block::file);
  CHECK((interleaved == separate));
  CHECK((separate != blocks_of(4, {blocks * 8, 8, true}, false, seed + 1)));
  const auto distinct = static_cast<double>(std::set(separate.begin(), separate.end()).size());
  CHECK(distinct / static_cast<double>(separate.size()) == Approx(1 - std::exp(-1)).margin(0.04));
}

TEST_CASE("streams of their own blocks and amounts take turns until each has ended") {
  CHECK(blocks_of(Schedule({{25, 10}, {100, 4, false, 7}, {3, 3}}, true)) ==
        std::vector<Block>{{0, 0, 10}, {1, 0, 4}, {2, 0, 3}, {0, 10, 10}, {1, 4, 4}, {0, 20, 5}});
}

TEST_CASE("just the share that is asked for stays in the page cache, from the file's start",
          "[real-kernel]") {
  const Written written;
  for (const double share : {0.5, 1.0, 0.25, 0.0}) {
    const auto bytes = static_cast<std::uint64_t>(share * Written::bytes);
    CHECK(set_cached_share(written.set.path(1), share) == std::nullopt);
    CHECK(cached_bytes(written.open(1), Written::bytes) == bytes);
    CHECK(cached_bytes(written.open(1), bytes) == bytes);
  }
  CHECK(cached_bytes(written.open(0), Written::bytes) == Written::bytes);
}

TEST_CASE("pages that survive eviction are noticed, and the file system is named") {
  const Written written;
  const Mapping held = Mapping::shared(written.open(1), Written::bytes);
  CHECK_THAT(set_cached_share(written.set.path(1), GENERATE(0.0, 0.5)).value_or(""),
             Says("1.data' stayed in memory on " + file_system_of(written.folder.path())));
}

TEST_CASE("the device is asked only for what is not cached", "[real-kernel]") {
  const double cached = GENERATE(0.0, 0.75, 1.0);
  Instance instance("files", {{"size", 1 * MiB}, {"cached", cached}, {"phases", "read"}});
  for (int sample = 0; sample < 2; ++sample)
    CHECK(reported(instance.run(), "fetched_bytes") == Approx((1 - cached) * 2 * MiB).margin(16 * KiB));
}

TEST_CASE("each stream has its own order and block, and single reads have percentiles", "[real-kernel]") {
  Instance instance(
      "files",
      {{"count", 1UL},
       {"size", 1 * MiB},
       {"cached", 1.0},
       {"read_mode", "interleaved"},
       {"streams", GENERATE(as<std::string>(), "random 4KiB, sequential 256KiB", " 4 kb RANDOM,256K,")}});
  const detail::Ledger& ledger = instance.run();
  const double seconds = static_cast<double>(ledger.tallies[1].ticks) / ledger.ticks_per_ns * 1e-9;
  CHECK(ledger.tallies[1].operations == 2 * MiB);
  CHECK(reported(ledger, "iops") == Approx((256 + 4) / seconds));
  CHECK(reported(ledger, "read_p50_ns") > 0);
  CHECK(reported(ledger, "read_p99_ns") >= reported(ledger, "read_p50_ns"));
  CHECK(reported(ledger, "random_p99_ns") >= reported(ledger, "random_p50_ns"));
  CHECK(std::isnan(reported(ledger, "read_p999_ns")));
}

TEST_CASE("what files cannot do with the page cache is refused") {
  CHECK_THROWS_WITH(
      Instance("files", {{"streams", GENERATE(as<std::string>(), "backwards 4K", "random 0", "L2")}}).needs(),
      Says("streams: cannot read"));
  CHECK_THROWS_WITH(Instance("files", {{"cached", 50.0}}).needs(), Says("between 0 and 1"));
  CHECK_THROWS_AS(Instance("files", {{"cached", 1.0}, {"direct", true}}).needs(), Skip);
  CHECK_THROWS_WITH(Instance("files", {{"path", "/etc"}, {"access", "write"}}, Role::interfering).needs(),
                    Says("never written"));
}

TEST_CASE("damaged, misplaced, stale and missing data are all noticed") {
  Written written;
  const std::string before = written.open(1).contents();
  REQUIRE_NOTHROW(written.set.verify());
  SECTION("one bit") {
    written.open(1).write_at(70'001, std::string(1, static_cast<char>(before[70'001] ^ 1)));
    CHECK_THROWS_WITH(written.set.verify(), Says("1.data' differs at byte 70001"));
  }
  SECTION("a sector of the other file") {
    written.open(0).write_at(512, before.substr(512, 512));
    CHECK_THROWS_WITH(written.set.verify(), Says("0.data' differs at byte 512"));
  }
  SECTION("the previous sample's data") {
    written.set.create();
    written.set.write({0, 0, Written::bytes});
    written.open(1).write_all(before);
    CHECK_THROWS_WITH(written.set.verify(), Says("1.data' differs"));
  }
  SECTION("a short file") {
    fs::resize_file(written.set.path(0), Written::bytes - 1);
    CHECK_THROWS_WITH(written.set.verify(), Says("0.data' is shorter"));
  }
}

TEST_CASE("a file that was there first is neither written nor removed") {
  const TemporaryFolder folder(fs::current_path());
  write_file(folder / "1.data", "precious");
  CHECK_THROWS_WITH(files::FileSet(folder.path(), {.files = 2}, 1).create(), Says("File exists"));
  CHECK(read_file(folder / "1.data") == "precious");
  CHECK_FALSE(fs::exists(folder / "0.data"));
}

TEST_CASE("files times both phases in every mode, and leaves nothing behind", "[real-kernel]") {
  const std::string mode = GENERATE("separate", "interleaved");
  const std::string order = GENERATE("sequential", "random");
  const bool sync = GENERATE(false, true);
  const bool direct = GENERATE(false, true);
  CAPTURE(mode, order, sync, direct);
  Instance instance("files", {{"count", 3UL},
                              {"size", 128 * KiB},
                              {"write_mode", mode},
                              {"read_mode", mode},
                              {"write_block", 96 * KiB},
                              {"read_order", order},
                              {"sync", sync},
                              {"direct", direct}});
  const detail::Ledger& ledger = instance.run();
  CHECK_FALSE(ledger.misused);
  CHECK(ledger.interferences == 2);
  for (const std::size_t phase : {0U, 1U}) {
    const double seconds = static_cast<double>(ledger.tallies[phase].ticks) / ledger.ticks_per_ns * 1e-9;
    CHECK(ledger.tallies[phase].operations == 384 * KiB);
    CHECK(ledger.figures[phase * ledger.declaration.figures.size()] == Approx(0.375 / seconds));
  }
  CHECK(fs::is_empty(instance.host.folder.path()));
}

TEST_CASE("sync and direct reach the open files", "[real-kernel]") {
  const bool sync = GENERATE(false, true);
  const bool direct = GENERATE(false, true);
  Instance instance("files", {{"count", 1UL}, {"access", "write"}, {"sync", sync}, {"direct", direct}},
                    Role::interfering);
  instance.run();
  int flags = -1;
  for (const auto& link : fs::directory_iterator("/proc/self/fd")) {
    if (fs::read_symlink(link).filename() == "0.data")
      flags = fcntl(std::stoi(link.path().filename()), F_GETFL);
  }
  REQUIRE(flags >= 0);
  CHECK(((flags & O_SYNC) != 0) == sync);
  CHECK(((flags & O_DIRECT) != 0) == direct);
}

TEST_CASE("extents are counted") {
  const Written written;
  written.open(0).write_at(64 * MiB, "beyond a hole");
  written.set.flush();
  const auto extents = files::extents_of(written.open(0));
  REQUIRE(extents.has_value());
  CHECK(*extents >= 2);
  CHECK(*extents <= Written::bytes / 4096 + 1);
}

TEST_CASE("sizes need no alignment, except with direct") {
  Values odd = {{"size", 10'001UL}, {"write_block", 999UL}, {"read_block", 1 * MiB}, {"buffer", 100UL}};
  CHECK(Instance("files", odd).run().tallies[1].operations == 20'002);
  odd["direct"] = true;
  CHECK_THROWS_AS(Instance("files", odd).needs(), Skip);
}

TEST_CASE("interleaving in blocks as large as the files is flagged") {
  const auto flags = [](const std::string& mode, std::uint64_t block_bytes) {
    Instance instance("files", {{"size", 64 * KiB}, {"read_mode", mode}, {"read_block", block_bytes}});
    const files::Job job(instance.setup());
    return instance.host.flags;
  };
  CHECK(flags("interleaved", 64 * KiB) == std::set<std::string>{"one-block"});
  CHECK(flags("interleaved", 32 * KiB).empty());
  CHECK(flags("separate", 64 * KiB).empty());
}

TEST_CASE("tmpfs is refused by name", "[real-kernel]") {
  CHECK_THAT(why_never_cold("/dev/shm").value_or(""), Says("is on tmpfs"));
  CHECK_FALSE(why_never_cold(fs::current_path()));
}

TEST_CASE("as interference, files writes one block a call and starts again when they are full") {
  Instance instance("files", {{"size", 64 * KiB}, {"access", "write"}}, Role::interfering);
  for (const std::uint64_t blocks : {1U, 2U, 3U, 4U, 1U}) {
    instance.run();
    CHECK(bytes_in(instance.host.folder.path()) == blocks * 32 * KiB);
  }
}

TEST_CASE("as interference, files reads one block a call and is cold again for each pass") {
  Instance instance("files", {{"size", 64 * KiB}, {"read_block", 64 * KiB}}, Role::interfering);
  for (const std::uint64_t cached_of_second : {0 * KiB, 64 * KiB, 0 * KiB}) {
    instance.run();
    const auto second = FileDescriptor::open(instance.host.folder / "1.data", O_RDONLY);
    CHECK(cached_bytes(second, 64 * KiB) == cached_of_second);
  }
}

}  // namespace
}  // namespace rib::test
