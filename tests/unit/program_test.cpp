// Lines, the order of turns, and what is concluded from a program's losses.

#include <set>

#include "base/process.hpp"
#include "base/text.hpp"
#include "plan/command_line.hpp"
#include "runtime/lock_step.hpp"
#include "study/ab/programs.hpp"
#include "study/sensitivity/loss.hpp"
#include "tests/support/catch.hpp"

namespace rib {
namespace {

using Line = std::vector<std::string>;

TEST_CASE("a line is split as a shell would, and a value stays one argument") {
  const Placeholders values = {{"name", "a b; 'c'"}, {"scratch", "/s"}};
  CHECK(split_line(" sort  -k 1\t'x y' \"z\\\"\" '' # why\r\n", values) ==
        Line{"sort", "-k", "1", "x y", "z\"", ""});
  CHECK(split_line("cp {NAME} {scratch}/x", values) == Line{"cp", "a b; 'c'", "/s/x"});
  CHECK(split_line("awk '{print}'", values) == Line{"awk", "{print}"});
  CHECK_THROWS_WITH(split_line("cat {nmae}", values), Says("did you mean 'name'"));
  CHECK_THROWS_WITH(split_line("cat a | wc", values), Says("only a shell understands '|'"));
  CHECK_THROWS_WITH(split_line("cat 'a", values), Says("never closed"));
}

TEST_CASE("what a shell would expand is refused, and what it would leave alone is not") {
  for (const char* const line : {"X=$PWD/a p", "p ${X}", "p \"$X\"", "p \"$(q)\"", "p \"`q`\"", "p $1",
                                 "p $'a'", "X=~/p p", "X=a:~/p p", "p --in=~/p", "p ~", "p ~root/a",
                                 "wc *.txt", "p a?", "p [ab].c", "p X=*", "p {a,b}", "p {1..3}"}) {
    INFO(line);
    CHECK_THROWS_WITH(split_line(line, {}), Says("--shell"));
  }
  CHECK(split_line(R"(X=* p '$X' \$X "\$X" "*" a$ "a$" a~ HEAD~1 [ {} '{a,b}' {v})", {{"v", "$X*"}}) ==
        Line{"X=*", "p", "$X", "$X", "$X", "*", "a$", "a$", "a~", "HEAD~1", "[", "{}", "{a,b}", "$X*"});
}

TEST_CASE("the commands of a shell's line are told apart") {
  CHECK(simple_commands("a 'b; c'>d|e \\\n f # g; h\ni") ==
        std::vector<Line>{{"a", "b; c", ">", "d"}, {"e", "f"}, {"i"}});
}

TEST_CASE("lock-step is kept only where CPU time speaks for wall time") {
  const auto why = [](double one, double other) {
    return ab::why_not_lock_step(std::array{Trial{.busy_cpus = one}, Trial{.busy_cpus = other}},
                                 Line{"a", "b"});
  };
  CHECK(why(1, 0.995).empty());
  CHECK(why(0.97, 0.972).empty());
  CHECK(why(1, 0.98) == "b waits for 2% of its time");
  CHECK(why(0.8, 0.8) == "a waits for 20% of its time");
  CHECK_THAT(why(0.999, 1.03), Says("b can use several CPUs"));
  CHECK_THAT(why(1.9, 1.9), Says("a can use several CPUs"));
}

TEST_CASE("a value stays text in every place of a shell's line", "[real-kernel]") {
  const std::string value =
      GENERATE("plain", "", "a  b", "it's", "\"$HOME\"", "$(echo no)", "`echo no`; *", "\\");
  const std::string place = GENERATE("{v}", "'{v}'", "\"{v}\"", "\"$(printf %s {v})\"");
  CHECK(run_process(shell_command("printf '[%s]' " + place + " end", {{"v", value}})).out ==
        "[" + value + "][end]");
}

TEST_CASE("copies that are treated alike alternate at every turn, and others in blocks") {
  using Before = Arm::Before;
  const std::vector<std::size_t> order = {1, 0};
  CHECK(round_of({.arms = {{"a", 0}, {"b", 1}}}, order, 1) == std::vector<Block>{{1, 1, 1}, {0, 1, 1}});
  const Protocol treated{.arms = {{"a", 0, Before::interference}, {"b", 0}}};
  CHECK(round_of(treated, order, 1) == std::vector<Block>{{1, 16, 16}, {0, 16, 16}});

  const std::uint64_t every = every_for(90e6, 5e6);
  CHECK(every == 32);
  std::array<Block, 2> sums;
  for (const Block& block : round_of(treated, order, every)) {
    sums.at(block.arm).turns += block.turns;
    sums.at(block.arm).treated += block.treated;
  }
  CHECK(sums[0].turns == sums[1].turns);
  CHECK(sums[0].turns == every * sums[0].treated);
}

TEST_CASE("rare treatments fall anywhere in a short program, and not only on its start-up") {
  const std::vector<std::size_t> order = {1, 0};
  const Protocol treated{.arms = {{"a", 0, Arm::Before::interference}, {"b", 0}}};
  const std::vector<Block> round = round_of(treated, order, 32);
  std::set<std::uint64_t> first_treated;
  for (std::uint64_t chance = 0; chance < 100; ++chance) {
    std::array<std::uint64_t, 2> turns{};
    for (const Block& block : lead_of(round, 2, 20, chance))
      turns.at(block.arm) += block.turns - block.treated;
    CHECK(turns[0] == turns[1]);
    first_treated.insert(turns[0]);
  }
  CHECK(first_treated == std::set<std::uint64_t>{0, 2, 4, 6, 8, 10, 12});
  CHECK(lead_of(round_of(treated, order, 1), 2, 20, 5).empty());
}

TEST_CASE("whole runs confirm lock-step only when they are sure to lie within 3% of it") {
  const Estimate lock_step{1.10, 1.09, 1.11};
  CHECK(ab::agreement_of(lock_step, {1.11, 1.09, 1.13}) == ab::Agreement::confirmed);
  CHECK(ab::agreement_of(lock_step, {1.10, 1.00, 1.20}) == ab::Agreement::open);
  CHECK(ab::agreement_of(lock_step, {}) == ab::Agreement::open);
  CHECK(ab::agreement_of(lock_step, {1.30, 1.20, 1.40}) == ab::Agreement::refuted);
}

TEST_CASE("a gate does not pass on a ratio of lock-step that whole runs have refuted") {
  const Criteria criteria{.fail_above = 0.05};
  CHECK(ab::gate_when_refuted(Gate::passed, {1.30, 1.20, 1.40}, criteria) == Gate::open);
  CHECK(ab::gate_when_refuted(Gate::passed, {1.06, 1.04, 1.08}, criteria) == Gate::open);
  CHECK(ab::gate_when_refuted(Gate::passed, {0.80, 0.75, 0.85}, criteria) == Gate::passed);
  CHECK(ab::gate_when_refuted(Gate::failed, {1.30, 1.20, 1.40}, criteria) == Gate::failed);
}

TEST_CASE("a program's loss gives the quantum at which it matters, and none is made of noise") {
  ProgramSensitivity answer{.warm_ns = 200e6};
  answer.lukewarm = {{.quantum_ns = 500e3, .lost_ns = {50e3, 45e3, 55e3}, .idle_ns = 1e3, .turn_ns = 500e3}};
  answer.cold = {{.quantum_ns = 500e3, .lost_ns = {2e3, -3e3, 7e3}, .turn_ns = 500e3}};
  // Of a turn of 550 us, 500 are then work.
  CHECK(critical_quantum_ns(answer.lukewarm) == Approx(550e3));
  CHECK(std::isnan(critical_quantum_ns(answer.cold)));
  const std::vector<std::string> lines = describe(answer);
  CHECK_THAT(lines.at(1), Says("loses 50.0 us") && Says("about 550 us"));
  CHECK_THAT(lines.at(2), Says("no sure loss"));
  CHECK_THAT(lines.at(3), Says("No single trasher"));
  answer.rungs[0] = {{.amount = 1024, .lost_ns = {30e3, 5e3, 55e3}, .turn_ns = 500e3}};
  CHECK_THAT(describe(answer).at(3), Says("No single trasher"));
  answer.rungs[0][0].lost_ns.low = 20e3;
  CHECK_THAT(describe(answer).at(3), Says("The data trasher slows it at 1 KiB"));
  answer.had_one_cpu = answer.uses_several_cpus = true;
  CHECK_THAT(describe(answer).back(), Says("one CPU, though it uses several"));
}

}  // namespace
}  // namespace rib
