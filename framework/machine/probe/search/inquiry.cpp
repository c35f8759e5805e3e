#include "machine/probe/search/inquiry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <system_error>

#include "machine/probe/search/ballot.hpp"

namespace rib::probe {
namespace {

/// A long question begins once the quick ones that are still open have had this much time.
constexpr double head_start_ns = 0.3e9;
/// As many failures on a wholly quiet core show that the method does not suit the machine.
constexpr double enough_evidence = 8;
/// An attempt that has taken longer than this counts as several.
constexpr double usual_attempt_ns = 0.5e9;

}  // namespace

void Inquiry::take_turns(const std::function<void()>& turn) {
  do {
    attempted_ = false;
    open_quick_ns_.reset();
    turn();
  } while (attempted_);
  observer_.limit_turn(1);
}

void Inquiry::ask_for(Question& question, std::initializer_list<const Question*> needs,
                      const std::function<void()>& attempt) {
  if (question.answered || question.hopeless) return;
  const auto open = std::ranges::find(needs, false, &Question::answered);
  question.waits_for = open == needs.end() ? nullptr : *open;
  if (question.waits_for != nullptr || observer_.budget_is_spent()) return;
  // While quick questions are open, a long one gets no more time than they have had, and half of what is
  // left.
  const bool yields = question.is_long && open_quick_ns_;
  if (yields && *open_quick_ns_ < head_start_ns + question.spent_ns) return;
  observer_.limit_turn(yields ? 0.5 : 1);

  attempted_ = true;
  const double start_ns = observer_.elapsed_ns();
  try_once(question, attempt);
  question.spent_ns += observer_.elapsed_ns() - start_ns;
  if (question.answered) {
    on_answer_();
  } else if (!question.hopeless && !question.is_long) {
    open_quick_ns_ = open_quick_ns_.value_or(0) + question.spent_ns;
  }
}

void Inquiry::try_once(Question& question, const std::function<void()>& attempt) {
  const Observer::Checks start = observer_.checks();
  const double start_ns = observer_.elapsed_ns();
  const auto give_up = [&](const char* reason) {
    question.reason = reason;
    question.hopeless = true;
  };
  try {
    attempt();
    question.answered = true;
  } catch (const TooFewVotes& pending) {
    question.reason = pending.what();
    question.evidence /= 2;
  } catch (const Inconclusive& error) {
    question.reason = error.what();
    // On a busy core, more of the neighbour slips into the windows that seem quiet.
    count_failure(question, observer_.quiet_share(start) *
                                std::max((observer_.elapsed_ns() - start_ns) / usual_attempt_ns, 1.0));
  } catch (const OutOfTime&) {
    return;
  } catch (const Hopeless& error) {
    give_up(error.what());
  } catch (const std::system_error& error) {
    give_up(error.what());
  } catch (const std::bad_alloc&) {
    give_up("too little memory");
  }
}

void Inquiry::count_failure(Question& question, double weight) const {
  ++question.failures;
  question.evidence += weight;
  if (!question.first_failure_ns) question.first_failure_ns = observer_.elapsed_ns();
  if (question.evidence < enough_evidence ||
      observer_.elapsed_ns() - *question.first_failure_ns < question.patience_ns)
    return;
  question.hopeless = true;
  question.reason += fmt::format("; given up after {} attempts in quiet windows", question.failures);
}

std::string Inquiry::why_open(const Question& question) const {
  const Question* cause = &question;
  while (cause->waits_for != nullptr) cause = cause->waits_for;
  if (cause != &question && (!cause->hopeless || cause->failures > 0))
    return fmt::format("needs {}", cause->name);
  if (cause->hopeless) return cause->reason;
  if (question.evidence >= enough_evidence) {
    return fmt::format("{}; {} attempts in quiet windows failed", question.reason, question.failures);
  }
  return fmt::format("{}{}time ran out with the core quiet in {:.0f}% of checks: raise --budget",
                     question.reason, question.reason.empty() ? "" : "; ", 100 * observer_.quiet_share());
}

Property Inquiry::open_finding(std::string quantity, std::string unit, const Question& question) const {
  Property finding{std::move(quantity), std::move(unit)};
  if (!question.answered) finding.reason = why_open(question);
  return finding;
}

Property Inquiry::capacity_finding(std::string unit, const Asked<Capacity>& question) const {
  Property finding = open_finding(std::string(question.name), std::move(unit), question);
  if (!question.answered) return finding;
  finding.measured = static_cast<double>(question.answer.usable);
  finding.low = static_cast<double>(question.answer.low);
  finding.high = static_cast<double>(question.answer.high);
  finding.is_range = !question.answer.is_exact();
  return finding;
}

void tell(const Listener& listener, std::vector<Property> findings) {
  if (!listener) return;
  std::erase_if(findings, [](const Property& finding) { return !finding.measured; });
  listener(findings);
}

}  // namespace rib::probe
