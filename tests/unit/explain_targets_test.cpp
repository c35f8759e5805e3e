#include "tests/benchmarks/explain_targets.hpp"

#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// Of a tool that always gives these shares of 1000 ns, each to within 10 ns.
ExplainTrials trials_with(const std::map<std::string, double>& shares) {
  ExplainTrial trial{{{{"kind", "total"}, {"name", "total"}, {"warm_ns", "500"}}}};
  for (const auto& [name, share] : shares) {
    trial.rows.push_back({{"kind", "cause"},
                          {"name", name},
                          {"share", std::to_string(share)},
                          {"extra_ns", std::to_string(1000 * share)},
                          {"extra_ns_low", std::to_string(1000 * share - 10)}});
  }
  return {20, trial};
}

TEST_CASE("the benchmark of rib explain fails a tool that finds nothing, or names an absent cause") {
  CHECK(finds_cause(trials_with({{"data", 0.96}, {"code", 0.04}}), "data"));
  CHECK_FALSE(finds_cause(trials_with({{"data", 0.94}, {"code", 0.06}}), "data"));
  CHECK_FALSE(finds_cause(trials_with({}), "data"));
  CHECK(finds_nothing(trials_with({})));
  CHECK_FALSE(finds_nothing(ExplainTrials(20)));

  CHECK(splits_causes(trials_with({{"data", 0.5}, {"code", 0.5}}),
                      {{"data", trials_with({{"data", 1}})}, {"code", trials_with({{"code", 1}})}}));
  const ExplainTrials clueless = trials_with({{"other", 1}});
  CHECK_FALSE(splits_causes(clueless, {{"data", clueless}, {"code", clueless}}));
}

}  // namespace
}  // namespace rib::test
