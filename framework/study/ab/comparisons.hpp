#pragma once

// The question of `rib ab`, and what it finds.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "machine/conditions/conditions.hpp"
#include "stats/verdict.hpp"
#include "study/ab/sides.hpp"

namespace rib::ab {

/// How programs take turns.
enum class Pace {
  chosen,    ///< from the trials, unless the programs have a quantum of their own
  as_given,  ///< the reference's quantum holds
  whole_runs,
};

struct Question {
  std::vector<Condition> conditions;  ///< if empty, those that suit the subjects
  Criteria criteria;
  bool has_given_runs = false;
  Pace pace = Pace::chosen;
};

/// One subject against the reference.
struct Result {
  std::size_t side = 0;
  std::string status = std::string(status::ok);
  std::string reason;
  std::size_t runs = 0;
  double reference_ns = unknown;
  Judgement judgement;
  std::vector<std::string> flags;
  bool counts =
      true;  ///< false for a condition that nobody asked for, and that the subjects cannot be put in
};

/// All the subjects at one point of the sweep, in one condition and phase.
struct Comparison {
  std::size_t point = 0;
  Condition condition = Condition::warm;
  std::string phase;
  std::vector<Result> results;  ///< for each side after the reference
};

struct Comparisons {
  std::vector<Side> sides;
  Question question;
  std::vector<Comparison> all;       ///< by point, then condition, then phase
  std::vector<std::string> missing;  ///< the reference's benchmarks that another side lacks
  std::vector<std::string> caveats;  ///< sentences on what limits the answer
  std::string commits;               ///< a sentence that names those of --against
  bool is_same_code = false;         ///< provably, so that no times were compared
  bool is_uncached = false;  ///< every run of every program begins with its files out of the page cache

  /// A program whose files are cold is not warm, even if nothing interferes with it.
  [[nodiscard]] std::string_view condition_name(Condition condition) const {
    return is_uncached && condition == Condition::warm ? std::string_view("uncached") : name_of(condition);
  }

  /// The results that `test` holds for.
  template <class Test>
  [[nodiscard]] std::size_t count(Test test) const {
    std::size_t found = 0;
    for (const Comparison& comparison : all)
      found += static_cast<std::size_t>(std::ranges::count_if(comparison.results, test));
    return found;
  }

  /// That of the worst row.
  [[nodiscard]] Gate gate() const {
    Gate worst = missing.empty() ? Gate::passed : Gate::open;
    for (const Comparison& comparison : all) {
      for (const Result& result : comparison.results)
        worst = std::max(worst, result.counts ? result.judgement.gate : worst);
    }
    return worst;
  }
};

}  // namespace rib::ab
