#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "run/batch.hpp"
#include "run/kept_state.hpp"
#include "run/progress.hpp"
#include "run/sampler.hpp"
#include "run/schedule.hpp"
#include "run/scratch.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instance.hpp"
#include "tests/support/plans.hpp"

namespace rib::test {
namespace {

std::string calls;

/// Writes its letter into `calls`, after any interference, and gives it as its number of operations.
class Letter : public Workload {
 public:
  static Declaration declare() { return {.parameters = {text_parameter("letter", "m", "")}}; }
  explicit Letter(const Setup& setup) : letter_(setup.text("letter")[0]) {}
  void run(Meter& meter) override {
    meter.interfere();
    calls += letter_;
    meter.start();
    meter.stop(static_cast<std::uint64_t>(letter_));
  }

 private:
  char letter_;
};
RIB_REGISTER(Letter, "letter", "Logs its calls");

struct Repeats {
  explicit Repeats(const std::string& text)
      : plan(plan_of("[measure]\nworkload = 'letter'\n" + text)),
        job(job_point(plan, 0, 0, {})),
        layout(job.point),
        words(layout.repeat_words()),
        sampler(job, 1, [this](const Stage&) -> detail::Host& { return host; }) {}

  std::string take(std::uint64_t number) {
    calls.clear();
    sampler.repeat(number, words);
    return calls;
  }
  [[nodiscard]] std::uint64_t word(std::size_t role, std::size_t index) const {
    return words[layout.offset(role, 0) + index];
  }

  FakeHost host;
  Plan plan;
  JobPoint job;
  SampleLayout layout;
  std::vector<std::uint64_t> words;
  Sampler sampler;
};

TEST_CASE("a repeat is a warm baseline, the trashed sample right after it, and a warm idle control") {
  Repeats repeats(
      "[[interfere]]\nworkload = 'letter'\nletter = 'x'\n[[interfere]]\nworkload = 'letter'\nletter = 'y'");
  const std::string warm(repeats.sampler.rewarm_count(), 'm');
  CHECK(repeats.take(0) == warm + "m" + "xym" + warm + "m");
  CHECK(repeats.word(SampleLayout::baseline, SampleLayout::interfere_ticks) == 0);
  CHECK(repeats.word(SampleLayout::idle, SampleLayout::interfere_ticks) >=
        repeats.word(SampleLayout::measured, SampleLayout::interfere_ticks));
}

TEST_CASE("a workload and its [baseline] take turns to go first") {
  Repeats repeats("[baseline]\nletter = 'b'");
  REQUIRE(repeats.layout.roles == 2);
  for (const auto& [number, order] : {std::pair(0U, "bm"), std::pair(1U, "mb")}) {
    std::string letters = repeats.take(number);
    letters.erase(std::unique(letters.begin(), letters.end()), letters.end());
    CHECK(letters == order);
    CHECK(repeats.word(SampleLayout::measured, SampleLayout::operations) == 'm');
    CHECK(repeats.word(SampleLayout::baseline, SampleLayout::operations) == 'b');
  }
}

TEST_CASE(
    "an interferer's threads are told from the measured workload, so that they can be seen to disturb") {
  CHECK(Repeats("[[interfere]]\nworkload = 'busy-threads'\nthreads = 0").sampler.foreign_threads().empty());
  CHECK(Repeats("[[interfere]]\nworkload = 'busy-threads'\nthreads = 2").sampler.foreign_threads().size() ==
        2);
}

TEST_CASE("alone, a workload is simply sampled") { CHECK(Repeats("").take(0) == "m"); }

TEST_CASE("re-warming lasts longer after a longer absence, up to the time to settle") {
  CHECK(rewarm_calls(5000, 0) == 32);
  CHECK(rewarm_calls(5000, 1e6) == 400);
  CHECK(rewarm_calls(5000, 1e9) == 1000);
  CHECK(rewarm_calls(20e6, 1e9) == 2);
  CHECK(rewarm_calls(1e9, 1e9) == 0);
}

TEST_CASE("experiments take turns, run by run, with their points shuffled") {
  Schedule schedule;
  schedule.add(std::vector<RunRange>(20, {0, 2}), 1);
  schedule.add({{0, 3}, {0, 0}, {1, 3}}, 1);  // one point skipped, and one with a run in the store
  std::string turns;
  std::vector<std::vector<std::size_t>> orders(2);
  while (const auto turn = schedule.next()) {
    turns += std::to_string(turn->experiment) + ":" + std::to_string(turn->run) + " ";
    // A worker gets through ten points at the most.
    for (std::size_t left = std::min<std::size_t>(turn->points->size(), 10); left > 0; --left) {
      if (turn->experiment == 0) orders[turn->run].push_back(turn->points->front());
      schedule.advance(turn->experiment, true);
    }
  }
  CHECK(turns == "0:0 1:0 0:0 0:1 1:1 0:1 1:2 ");
  CHECK(std::set(orders[0].begin(), orders[0].end()).size() == 20);
  CHECK(std::ranges::is_permutation(orders[0], orders[1]));
  CHECK(orders[0] != orders[1]);
}

TEST_CASE("a point that failed gets no further runs") {
  Schedule schedule;
  schedule.add({{0, 5}}, 1);
  REQUIRE(schedule.next());
  schedule.advance(0, false);
  CHECK(!schedule.next());
}

TEST_CASE("shards share out every run exactly once") {
  const std::vector plans = {
      plan_of("runs = 7\n[measure]\nworkload = 'fft'\nsize = [64, 100]"),
      plan_of("runs = 3\nrepeats = 20000\n[measure]\nworkload = 'stream'\nsize = ['40M', '50M', '60M']")};
  CHECK(count_units(plans) == 7 + 3 * 3);
  const std::uint64_t count = GENERATE(1U, 2U, 5U, 16U, 40U);
  std::vector<std::vector<std::uint64_t>> next_run = {{0, 0}, {0, 0, 0}};
  for (std::uint64_t number = 1; number <= count; ++number) {
    const auto ranges = runs_of_shard(plans, {number, count});
    for (std::size_t e = 0; e < 2; ++e) {
      for (std::size_t i = 0; i < ranges[e].size(); ++i) {
        if (ranges[e][i].begin == ranges[e][i].end) continue;
        REQUIRE(ranges[e][i].begin == next_run[e][i]);
        next_run[e][i] = ranges[e][i].end;
      }
    }
  }
  CHECK(next_run == std::vector<std::vector<std::uint64_t>>{{7, 0}, {3, 3, 3}});
  for (const char* text : {"0/2", "3/2", "2", "a/b"}) CHECK_THROWS_AS(parse_shard(text), InputError);
}

TEST_CASE("only abandoned scratch folders of our own are cleared") {
  const TemporaryFolder parent;
  const Scratch in_use(parent.path());
  write_file(parent / "rib-scratch-left/made-by-rib", "");
  write_file(parent / "rib-scratch-left/files/data", "");
  write_file(parent / "rib-scratch-notes/files/mine", "");
  Scratch::clear_abandoned(parent.path());
  CHECK(exists(in_use.path()));
  CHECK(!std::filesystem::exists(parent / "rib-scratch-left"));
  CHECK(std::filesystem::exists(parent / "rib-scratch-notes/files/mine"));
}

TEST_CASE("kept state survives a write that was cut short") {
  const std::string bytes =
      encode_state({{"a", "old"}}) + encode_state({{"a", std::string("n\0w", 3)}, {"b", "cut"}});
  CHECK(decode_state(bytes.substr(0, bytes.size() - 1)) == State{{"a", std::string("n\0w", 3)}});
}

TEST_CASE("the progress line shows the share and time left, and fits the terminal") {
  CHECK(progress_line(0.5, 150e9, "FFT.3\n", 80) == "[############............]  50%, 2.50 min left: FFT.3 ");
  CHECK(progress_line(0.5, 150e9, "FFT.3", 20).size() == 20);
}

}  // namespace
}  // namespace rib::test
