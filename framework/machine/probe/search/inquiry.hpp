#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/probe/result.hpp"
#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// Something to find out, and how far that has come.
struct Question {
  std::string_view name;
  bool is_long = false;  ///< an attempt takes tenths of a second
  double patience_ns =
      2e9;  ///< how long it must keep failing to be given up, so that no passing disturbance does it

  const Question* waits_for = nullptr;
  std::string reason;  ///< of the last attempt
  bool answered = false;
  bool hopeless = false;
  double spent_ns = 0;
  std::size_t failures = 0;
  double evidence = 0;  ///< the failures, each weighed by its length and by how quiet the core was
  std::optional<double> first_failure_ns;
};

template <class Answer>
struct Asked : Question {
  Answer answer{};
};

/// Shares the budget among questions. They take turns, so that the votes on one are spread over time.
class Inquiry {
 public:
  /// `on_answer` is called whenever a question has been answered.
  Inquiry(Observer& observer, std::function<void()> on_answer)
      : observer_(observer), on_answer_(std::move(on_answer)) {}

  /// Repeats `turn`, which asks each question once and the quick ones first, until none is attempted.
  void take_turns(const std::function<void()>& turn);

  /// Makes one attempt, if the question is open, has what it needs, and is due.
  template <class Answer, class Attempt>
  void ask(Asked<Answer>& question, std::initializer_list<const Question*> needs, const Attempt& attempt) {
    ask_for(question, needs, [&] { question.answer = attempt(); });
  }

  /// Without a value, and with the reason if the question has no answer.
  [[nodiscard]] Property open_finding(std::string quantity, std::string unit, const Question& question) const;
  [[nodiscard]] Property capacity_finding(std::string unit, const Asked<Capacity>& question) const;

 private:
  void ask_for(Question& question, std::initializer_list<const Question*> needs,
               const std::function<void()>& attempt);
  void try_once(Question& question, const std::function<void()>& attempt);
  void count_failure(Question& question, double weight) const;
  [[nodiscard]] std::string why_open(const Question& question) const;

  Observer& observer_;
  std::function<void()> on_answer_;
  bool attempted_ = false;
  /// What the quick questions that this turn has left open have taken so far.
  std::optional<double> open_quick_ns_;
};

/// Passes on the findings that have a value.
void tell(const Listener& listener, std::vector<Property> findings);

}  // namespace rib::probe
