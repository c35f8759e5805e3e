#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/scratch.hpp"
#include "base/text.hpp"
#include "run/batch.hpp"
#include "run/kept_state.hpp"
#include "run/progress.hpp"
#include "run/schedule.hpp"
#include "run/worker.hpp"
#include "runtime/notes.hpp"
#include "runtime/sampler.hpp"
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
    // On a coarse timer, so short a call could otherwise take no time at all.
    for (const Ticks start = tick(); tick() == start;) {
    }
    meter.start();
    meter.stop(static_cast<std::uint64_t>(letter_));
  }

 private:
  char letter_;
};
RIB_REGISTER(Letter, "letter", "Logs its calls");

/// A sampler for the first point of an experiment.
class Repeats {
 public:
  explicit Repeats(const std::string& text, const std::function<void(Protocol&)>& change = {})
      : plan_(plan_of("[measure]\nworkload = 'letter'\n" + text)), job_(job_of(plan_, 0, 0, 0, {})) {
    if (change) change(job_.protocol);
    words_.resize(job_.protocol.block * job_.layouts().front().row_words());
    sampler.emplace(
        job_, baton_, [this](const Stage&) -> detail::Host& { return host_; }, segments_, progress_);
  }

  /// The calls of one repeat.
  std::string take(std::uint64_t number) {
    calls.clear();
    sampler->repeat(number, words_);
    return calls;
  }
  /// The same, with each stretch of one letter written once, since re-warming has no fixed length.
  std::string stretches(std::uint64_t number) {
    std::string letters = take(number);
    letters.erase(std::unique(letters.begin(), letters.end()), letters.end());
    return letters;
  }
  [[nodiscard]] std::uint64_t word(std::string_view arm, std::size_t index, std::size_t row = 0) const {
    const std::vector<Arm>& arms = job_.protocol.arms;
    const SampleLayout layout = job_.layouts().front();
    const auto place = static_cast<std::size_t>(std::ranges::find(arms, arm, &Arm::name) - arms.begin());
    return words_.at(row * layout.row_words() + layout.offset(place, 0) + index);
  }

 private:
  FakeHost host_;
  Plan plan_;
  Job job_;
  Baton::Shared shared_{};
  Baton baton_{shared_, 0};
  std::array<std::uint64_t, 4> segments_{};
  std::vector<std::uint64_t> words_;

 public:
  std::atomic<std::uint64_t> progress_ = 0;
  std::optional<Sampler> sampler;
};

/// "name" for each arm in turn, with a "+" before those that are re-warmed.
std::string order_of(const std::string& text, std::size_t number = 0) {
  const Plan plan = plan_of("[measure]\nworkload = 'letter'\n" + text);
  const Protocol protocol = protocol_of(plan.experiment.sweep.at(0));
  const std::size_t count = protocol.orders.size();
  const Arm* previous = &protocol.arms[protocol.orders[(number + count - 1) % count].back()];
  std::vector<std::string> names;
  for (const std::size_t index : protocol.orders[number % count]) {
    const Arm& arm = protocol.arms[index];
    names.push_back((needs_rewarming(*std::exchange(previous, &arm), arm) ? "+" : "") + arm.name);
  }
  return join(names, " ");
}

const std::string one_interferer = "[[interfere]]\nworkload = 'letter'\nletter = 'x'\n";

TEST_CASE("the arms follow from the stages, and each begins warm") {
  CHECK(order_of("") == "measured");
  CHECK(order_of(one_interferer) == "+baseline measured +idle");
  CHECK(order_of("[baseline]\nletter = 'b'", 0) == "baseline +measured");
  CHECK(order_of("[baseline]\nletter = 'b'", 1) == "measured +baseline");
  CHECK(order_of(one_interferer + "[baseline]\nletter = 'b'", 0) == "+baseline +undisturbed measured +idle");
  CHECK(order_of(one_interferer + "[baseline]\nletter = 'b'", 1) == "+undisturbed measured +baseline +idle");
}

TEST_CASE("a repeat is a warm baseline, the trashed sample right after it, and a warm idle control") {
  Repeats repeats(one_interferer + "[[interfere]]\nworkload = 'letter'\nletter = 'y'");
  // Each re-warming is two windows or more, and a sample follows it.
  CHECK_THAT(repeats.take(0), Catch::Matches("m{3,}xym{4,}"));
  CHECK(repeats.word(arm::baseline, SampleLayout::interfere_ticks) == 0);
  CHECK(repeats.word(arm::idle, SampleLayout::interfere_ticks) >=
        repeats.word(arm::measured, SampleLayout::interfere_ticks));
}

TEST_CASE("a workload and its own baseline take turns to go first") {
  Repeats repeats("[baseline]\nletter = 'b'");
  for (const auto& [number, order] : {std::pair(0U, "bm"), std::pair(1U, "mb")}) {
    CHECK(repeats.stretches(number) == order);
    CHECK(repeats.word(arm::measured, SampleLayout::operations) == 'm');
    CHECK(repeats.word(arm::baseline, SampleLayout::operations) == 'b');
  }
}

TEST_CASE("an arm takes a block of samples in one turn, each after its own interference") {
  Repeats repeats(one_interferer, [](Protocol& protocol) { protocol.block = 3; });
  CHECK(repeats.stretches(0) == "mxmxmxm");
  CHECK(repeats.word(arm::measured, SampleLayout::interfere_ticks, 2) > 0);
}

TEST_CASE("processes that pass a baton work one at a time, in the order that they all follow") {
  struct Shared {
    Baton::Shared baton;
    std::size_t length;
    std::array<char, 16> log;
  };
  const FileDescriptor file = FileDescriptor::in_memory("baton");
  file.write_all(std::string(sizeof(Shared), '\0'));
  const Mapping memory = Mapping::shared(file, sizeof(Shared));
  Shared& shared = memory.as<Shared>()[0];
  shared.baton.initialise();
  const auto follow = [&](std::size_t own) {
    Baton baton(shared.baton, own);
    for (const char turn : std::string("12002110")) {
      if (baton.give_to(static_cast<std::size_t>(turn - '0')))
        shared.log.at(shared.length++) = static_cast<char>('0' + own);
    }
  };
  std::vector<pid_t> children;
  for (const std::size_t own : {1U, 2U}) {
    if (children.emplace_back(fork()) != 0) continue;
    follow(own);
    _exit(0);
  }
  follow(0);
  for (const pid_t child : children) waitpid(child, nullptr, 0);
  CHECK(std::string(shared.log.data()) == "12002110");
}

TEST_CASE(
    "an interferer's threads are told from the measured workload, so that they can be seen to disturb") {
  CHECK(Repeats("[[interfere]]\nworkload = 'busy-threads'\nthreads = 0").sampler->foreign_threads().empty());
  CHECK(Repeats("[[interfere]]\nworkload = 'busy-threads'\nthreads = 2").sampler->foreign_threads().size() ==
        2);
}

TEST_CASE("alone, a workload is simply sampled") { CHECK(Repeats("").take(0) == "m"); }

/// How many of these windows re-warming takes, if the limit comes with the last.
std::size_t windows_needed(Rewarming& rewarming, const std::vector<double>& times) {
  rewarming.begin();
  std::size_t taken = 1;
  while (!rewarming.is_done(times[taken - 1], taken == times.size())) ++taken;
  return taken;
}

TEST_CASE("re-warming ends when the time is back where it settled, and not on a throttled plateau") {
  Rewarming rewarming(100, 0);
  CHECK(windows_needed(rewarming, {100, 101, 100, 100}) == 2);
  CHECK(windows_needed(rewarming, {400, 250, 150, 110, 100, 100, 100}) == 6);  // a predictor learns
  CHECK(windows_needed(rewarming, {230, 230, 230, 230, 100, 100, 100}) == 6);  // a throttle lifts
}

TEST_CASE("re-warming follows a machine that has changed its speed, either way") {
  Rewarming rewarming(100, 0);
  CHECK(windows_needed(rewarming, {170, 170, 170, 170}) == 4);
  CHECK(windows_needed(rewarming, {170, 170, 170, 170}) == 2);
  CHECK(windows_needed(rewarming, {160, 120, 100, 100, 100}) ==
        4);  // below the settled time, but still falling
  CHECK(windows_needed(rewarming, {170, 170, 100, 100, 100}) == 4);
}

TEST_CASE("re-warming may last longer after a longer absence, and a very long call gets none") {
  CHECK(Rewarming::limit_ns(5000, 0) == 128 * 5000);
  CHECK(Rewarming::limit_ns(5000, 1e6) == 2e6);
  CHECK(Rewarming::limit_ns(5000, 1e9) == settle_ns);
  CHECK(Rewarming::window_for(20e6) == 1);
  CHECK(Rewarming::window_for(1e9) == 0);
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
  CHECK(count_pieces(plans) == 7 + 3 * 3);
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
