#include <cmath>
#include <numeric>
#include <set>
#include <thread>

#include "base/files.hpp"
#include "plugins/video/decoder.hpp"
#include "plugins/video/filter_chain.hpp"
#include "plugins/video/generator.hpp"
#include "plugins/video/pipeline.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

using namespace video;

constexpr Picture small = {64, 48};
const std::vector<std::string> filters = {"hqdn3d", "atadenoise", "smartblur", "unsharp"};

std::string luma_of(const AVFrame& frame) {
  std::string luma;
  for (int y = 0; y < frame.height; ++y) {
    const std::uint8_t* const row = frame.data[0] + y * frame.linesize[0];
    luma.append(row, row + frame.width);
  }
  return luma;
}

/// The first `count` pictures that come out of the chain.
std::vector<std::string> play(Clip clip, const std::vector<std::string>& names, std::size_t count) {
  Decoder decoder(std::move(clip), small);
  FilterChain chain(names, small);
  const Owned<AVFrame> frame = own(av_frame_alloc());
  std::vector<std::string> pictures;
  while (pictures.size() < count) {
    decoder.next(*frame);
    if (const AVFrame* const filtered = chain.push(*frame)) pictures.push_back(luma_of(*filtered));
  }
  return pictures;
}

/// Flat grey frames in the YUV4MPEG format, of another size and sampling than the pipeline's.
std::string flat_video(const std::string& levels) {
  std::string file = "YUV4MPEG2 W32 H32 F25:1 C444\n";
  for (const char level : levels)
    file += "FRAME\n" + std::string(32 * 32, level) + std::string(2 * 32 * 32, '\x80');
  return file;
}

Values small_video(Values values) {
  values.insert({{"width", 64UL}, {"height", 48UL}, {"frames", 7UL}, {"buffers", 3UL}});
  return values;
}

TEST_CASE("the pipeline delivers every frame in order, from another thread, within its buffers") {
  const std::size_t buffers = GENERATE(1U, 2U, 10U);
  const std::size_t frames = GENERATE(1U, 10U, 503U);
  const Handover handover = GENERATE(Handover::batch, Handover::frame);
  std::vector<std::size_t> ring(buffers);
  std::size_t made = 0;
  std::thread::id producer;
  std::vector<std::size_t> seen;
  Pipeline(buffers, frames, handover, [&](std::size_t buffer) {
    producer = std::this_thread::get_id();
    ring.at(buffer) = made++;
  }).run([&](std::size_t buffer) { seen.push_back(ring.at(buffer)); });

  std::vector<std::size_t> expected(frames);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(seen == expected);
  CHECK(producer != std::this_thread::get_id());
}

TEST_CASE("with batches, the threads take strict turns") {
  std::mutex mutex;
  std::string turns;
  const auto note = [&](char who) {
    return [&, who](std::size_t) {
      const std::lock_guard lock(mutex);
      turns += who;
    };
  };
  Pipeline(3, 8, Handover::batch, note('d')).run(note('f'));
  CHECK(turns == "dddfffdddfffddff");
}

TEST_CASE("a failure on either thread ends the pass and reaches the caller") {
  const Handover handover = GENERATE(Handover::batch, Handover::frame);
  const auto works = [](std::size_t) {};
  const auto fails = [](std::size_t buffer) {
    if (buffer == 1) throw std::runtime_error("broken");
  };
  CHECK_THROWS_WITH(Pipeline(3, 100, handover, fails).run(works), "broken");
  CHECK_THROWS_WITH(Pipeline(3, 100, handover, works).run(fails), "broken");
}

TEST_CASE("the generated scene moves, follows its seed, and repeats at its end") {
  const auto pictures = play(generate_clip(small, 5, 1), {}, 7);
  CHECK(std::set(pictures.begin(), pictures.end()).size() == 5);
  CHECK((pictures[5] == pictures[0]));
  CHECK((pictures == play(generate_clip(small, 5, 1), {}, 7)));
  CHECK((pictures != play(generate_clip(small, 5, 2), {}, 7)));
}

TEST_CASE("each filter changes the picture in its own way, and the order of two matters") {
  const auto result = [](const std::vector<std::string>& names) {
    return play(generate_clip(small, 20, 1), names, 10);
  };
  std::set results = {result({}), result({"hqdn3d", "unsharp"}), result({"unsharp", "hqdn3d"})};
  for (const std::string& name : filters) results.insert(result({name}));
  CHECK(results.size() == 7);
}

TEST_CASE("a filter that the library lacks is named") {
  CHECK_THROWS_WITH(FilterChain({"hqdn3d", "unsharp,null"}, small), Says("'unsharp,null'"));
}

TEST_CASE("a user's video is scaled and repeated, whatever its name") {
  const TemporaryFolder folder;
  const std::string path = folder / GENERATE("clip.y4m", "a,\"b\" %d pipe:0.y4m");
  write_file(path, flat_video("AZp"));
  const auto flat = [](char level) { return std::string(64 * 48, level); };
  CHECK((play(read_clip(path, 10), {}, 4) == std::vector{flat('A'), flat('Z'), flat('p'), flat('A')}));
  CHECK(read_clip(path, 2).packets.size() == 2);
  CHECK(Instance("video", small_video({{"input", path}})).run().tallies[3].operations == 7);
}

TEST_CASE("a file that is no video is refused while planning") {
  const TemporaryFolder folder;
  write_file(folder / "clip.mp4", GENERATE(std::string(), std::string("not a video"), flat_video("")));
  CHECK_THROWS_WITH(Instance("video", {{"input", folder / "clip.mp4"}}).needs(), Says("clip.mp4' as video"));
  write_file(folder / "notes.txt", read_file(source_folder() / "docs/workloads.md"));
  CHECK_THROWS_WITH(Instance("video", {{"input", folder / "notes.txt"}}).needs(),
                    Says("notes.txt' as video"));
}

TEST_CASE("every ordered pair filters every frame in each phase, and reports the pair's figure") {
  const std::string first = GENERATE(from_range(filters));
  const std::string second = GENERATE(from_range(filters));
  CAPTURE(first, second);
  Instance instance("video", small_video({{"first", first}, {"second", second}}));
  const detail::Ledger& ledger = instance.run();
  CHECK_FALSE(ledger.misused);
  CHECK(ledger.interferences == 4);
  for (const detail::Tally& tally : ledger.tallies) CHECK(tally.operations == 7);

  const auto beyond_decoding = [&](std::size_t phase) {
    return static_cast<double>(ledger.tallies[phase].ticks) - static_cast<double>(ledger.tallies[0].ticks);
  };
  const double apart = beyond_decoding(1) + beyond_decoding(2);
  if (apart > 0) {
    CHECK(ledger.figures[3] == Approx(100 * (beyond_decoding(3) / apart - 1)).margin(1e-6));
  } else {
    CHECK(std::isnan(ledger.figures[3]));
  }
}

TEST_CASE("one filter alone has no pair figure") {
  CHECK(std::isnan(Instance("video", small_video({{"second", "none"}})).run().figures[3]));
}

TEST_CASE("the smallest frames work, and odd sizes are skipped") {
  const std::string first = GENERATE(from_range(filters));
  Instance smallest("video", {{"first", first}, {"width", 16UL}, {"height", 16UL}, {"frames", 1UL}});
  CHECK(smallest.run().tallies[3].operations == 1);
  CHECK_THROWS_AS(Instance("video", {{"width", 65UL}}).needs(), Skip);
}

TEST_CASE("rib finds the plug-in by itself, and video.1 gives every ordered pair an interval") {
  const Session session;
  std::set<std::string> pairs;
  for (const CsvRow& row : session.rows(
           {"run", "video.1", "-o", "s.db", "--runs", "2", "--repeats", "5", "--set", "measure.frames=2"})) {
    if (row.at("phase") != "both") continue;
    pairs.insert(row.at("measure.first") + " " + row.at("measure.second"));
    CHECK(std::stod(row.at("pair_percent_low")) <= std::stod(row.at("pair_percent_high")));
  }
  CHECK(pairs.size() == 16);
  CHECK_THAT(run_process({"ldd", build_folder() / "rib"}).out, Says("libc.so") && !Says("libav"));
}

TEST_CASE("a misspelt filter is refused with the right name") {
  const Session session;
  const ProcessResult result = session.rib({"run", "video.1", "-o", "s.db", "--set", "measure.first=hqdn3"});
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Says("did you mean 'hqdn3d'"));
  CHECK_FALSE(session.has("s.db"));
}

TEST_CASE("as interference, video counts a frame a call") {
  CHECK(Instance("video", {{"frames", 2UL}}, Role::interfering).run().tallies.at(0).operations == 1);
}

TEST_CASE("video can interfere with another workload") {
  const Session session;
  session.write("e.toml",
                "runs = 1\nrepeats = 2\n[measure]\nworkload = 'pointer-chase'\n[[interfere]]\nworkload = "
                "'video'\nframes = 2\n");
  CHECK(std::stod(session.rows({"run", "e.toml", "-o", "s.db"}).at(0).at("interfere_ns")) > 0);
}

}  // namespace
}  // namespace rib::test
