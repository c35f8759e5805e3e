#pragma once

// What an answer or an experiment found, in one line.

#include <optional>
#include <string>

#include "stats/findings.hpp"
#include "stats/verdict.hpp"

namespace rib {

struct Headline {
  std::string text;
  Finding::Rank rank = Finding::Rank::no_slowdown;
  double ratio = 1;  ///< how large the finding is, turned over if it is a gain
  std::optional<Gate> gate = {};
  std::size_t earlier_failures = 0;  ///< of the gate, in repeats of the question
  std::string failures = {};         ///< how many rows failed, and why the first did; empty if none has
};

/// Both go by the rows for programs, which every store format has.
Headline headline_of(const AnswerRecord& answer);
/// It is the same for the repeats of one question: one study of the same things, on one machine.
std::string question_key(const AnswerRecord& answer);

Headline headline_of(const Finding& finding);

/// As a heading.
std::string question_of(const AnswerRecord& answer);

}  // namespace rib
