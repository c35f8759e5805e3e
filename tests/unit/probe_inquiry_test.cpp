// How the probe shares its budget among questions.
#include "machine/probe/search/inquiry.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/simulated_machine.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// Questions whose attempts only let simulated time pass.
struct Questioning {
  explicit Questioning(double budget_ns) : observer(machine, budget_ns, 1) {}

  void work(double ns) {
    for (const double end_ns = observer.elapsed_ns() + ns; observer.elapsed_ns() < end_ns;) {
      observer.quietly([] { return 1.0; });
    }
  }
  int fail_after(double ns) {
    work(ns);
    throw probe::Inconclusive("no step");
  }
  [[nodiscard]] std::string reason(const probe::Question& question) const {
    return inquiry.open_finding("", "", question).reason;
  }

  static Design slow_clock() {
    Design design = small_server();
    design.ghz = 0.1;  // so that a second takes few checks
    return design;
  }

  SimulatedMachine machine{slow_clock(), 1};
  probe::Observer observer;
  int answers = 0;
  probe::Inquiry inquiry{observer, [this] { ++answers; }};
};

TEST_CASE("a question that keeps failing in quiet windows is given up, with its own reason") {
  Questioning test(17e9);
  probe::Asked<int> futile{{"futile"}};
  probe::Asked<int> dependent{{"dependent"}};
  test.inquiry.take_turns([&] {
    test.inquiry.ask(futile, {}, [&] { return test.fail_after(0.1e9); });
    test.inquiry.ask(dependent, {&futile}, [] { return 1; });
  });
  CHECK_THAT(test.reason(futile), Says("no step; given up") && !Says("--budget"));
  CHECK(test.reason(dependent) == "needs futile");
  CHECK(test.observer.elapsed_ns() < 3e9);
  CHECK(test.answers == 0);
}

TEST_CASE("a disturbance of a second does not make the probe give up") {
  Questioning test(17e9);
  probe::Asked<int> question;
  test.inquiry.take_turns([&] {
    test.inquiry.ask(question, {},
                     [&] { return test.observer.elapsed_ns() < 1e9 ? test.fail_after(0.01e9) : 7; });
  });
  CHECK(question.answer == 7);
  CHECK(test.answers == 1);
}

TEST_CASE("a long question that never ends starves no quick one") {
  Questioning test(4e9);
  probe::Asked<int> quick{{"quick"}};
  probe::Asked<int> endless{{"endless", true}};
  int attempts = 0;
  test.inquiry.take_turns([&] {
    test.inquiry.ask(quick, {}, [&] { return ++attempts < 6 ? test.fail_after(0.1e9) : 7; });
    test.inquiry.ask(endless, {}, [&] { return test.fail_after(100e9); });
  });
  CHECK(quick.answer == 7);
  CHECK(endless.spent_ns > 3e9);
  CHECK_THAT(test.reason(endless), Says("raise --budget"));
}

}  // namespace
}  // namespace rib::test
