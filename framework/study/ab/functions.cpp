// Functions take turns in short runs, each in a process of its own. When warm, a long run checks them.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/text.hpp"
#include "build/placement.hpp"
#include "stats/departure.hpp"
#include "stats/flags.hpp"
#include "study/ab/turns.hpp"

namespace rib::ab {
namespace {

/// A warm sample of subjects that iterate is a batch, in which the timer's floor is far below any --resolve.
constexpr std::uint64_t short_batch_ns = 50'000;
constexpr std::uint64_t long_batch_ns = 1'000'000;
/// For each subject. A run samples for about as long as its processes take to start, since they differ more
/// than their turns do.
constexpr double sampling_ns = 15e6;

bool has_fixed_layout(const Stage& own, const Stage& other) {
  const bool is_one_code = own.type->build == other.type->build && own.type->name == other.type->name;
  return own.builds.empty() && !is_one_code;
}

class FunctionTurns : public Turns {
 public:
  FunctionTurns(Lab& lab, std::vector<Side>& sides, const Criteria& criteria)
      : lab_(lab), sides_(sides), tolerance_(std::min(criteria.resolve, criteria.fail_above.value_or(1))) {}

  [[nodiscard]] std::vector<Condition> usual_conditions() const override {
    return {Condition::warm, Condition::lukewarm};
  }

  void prepare() override {
    if (lab_.options().is_dry_run) return;
    std::set<std::string> plugins;
    for (const Side& side : sides_) {
      for (const Subject& point : side.points) plugins.insert(point.stage.type->plugin);
    }
    auto builds = build::place(plugins);
    for (Side& side : sides_) {
      for (Subject& point : side.points) {
        for (const std::string& file : builds[point.stage.type->plugin]) {
          placed_.emplace_back(*point.stage.type).plugin = file;
          point.stage.builds.push_back(&placed_.back());
        }
      }
    }
  }

  void add(Pairing& pairing, const std::string& experiment, std::uint64_t cpus, Point point,
           Goal goal) override {
    const bool is_warm = pairing.condition == Condition::warm;
    const bool is_batched =
        is_warm && std::ranges::all_of(point.stages, [](const Stage& one) { return one.type->iterates; });
    const auto count_calls = [](Point& changed, std::uint64_t batch_ns) {
      for (Stage& stage : changed.stages) stage.batch_ns = batch_ns;
      for (Contrast& contrast : changed.protocol->contrasts) contrast.per_operation = true;
    };
    point.protocol->apart = true;
    Point long_point = point;
    if (is_batched) count_calls(point, short_batch_ns);
    goal.limits = {2, 1024, sampling_ns * static_cast<double>(pairing.sides.size()), is_warm};
    pairing.deciding =
        lab_.add(experiment + (is_batched ? ", in batches" : ""), cpus, std::move(point), goal);
    if (!is_warm) return;
    count_calls(long_point, is_batched ? long_batch_ns : 0);
    long_point.protocol->is_long = true;
    const double run_ns = bridge::Length().least_ns * static_cast<double>(pairing.sides.size());
    pairing.checking = lab_.add(experiment + ", in long runs", cpus, std::move(long_point),
                                {.runs = 1, .costs = Costs{run_ns}, .look = goal.look});
  }

  // One long run may depart by chance. Two that depart the same way take over.
  bool reconsider(Pairing& pairing) override {
    if (!pairing.checking || pairing.checking == pairing.deciding) return false;
    const std::size_t departed = departures(pairing);
    if (departed == 1 && lab_.rows(*pairing.checking).front().runs.size() == 1)
      lab_.want(*pairing.checking, 2);
    if (departed < 2) return false;
    lab_.close(*std::exchange(pairing.deciding, pairing.checking));
    lab_.want(*pairing.checking, std::nullopt);
    return false;
  }

  void qualify(const Pairing& pairing, std::span<Result> results) override {
    const Stage& reference = sides_.front().points[pairing.point].stage;
    for (std::size_t arm = 0; arm + 1 < pairing.sides.size(); ++arm) {
      Result& result = results[pairing.sides[arm] - 1];
      const Stage& own = sides_[result.side].points[pairing.point].stage;
      if (has_fixed_layout(reference, own)) unmoved_.insert(0);
      if (has_fixed_layout(own, reference)) unmoved_.insert(result.side);
      if (has_fixed_layout(reference, own) || has_fixed_layout(own, reference))
        result.flags.emplace_back(flag::fixed_layout);
      if (pairing.checking) check(pairing, result);
    }
  }

  [[nodiscard]] std::vector<std::string> sentences() const override {
    if (unmoved_.empty()) return {};
    std::vector<std::string> labels;
    labels.reserve(unmoved_.size());
    for (const std::size_t side : unmoved_) labels.push_back(sides_[side].label);
    return {
        fmt::format("RIB could not vary the code placement of {}, so a difference may come from layout and "
                    "not from the source.",
                    join(labels, ", "))};
  }

 private:
  /// The most long runs, from the first on, that depart one way from the short runs of some row.
  std::size_t departures(const Pairing& pairing) {
    std::size_t most = 0;
    for (std::size_t phase = 0; phase < lab_.rows(*pairing.checking).size(); ++phase) {
      for (std::size_t arm = 0; arm + 1 < pairing.sides.size(); ++arm) {
        RunRatios short_runs = ratios_of(lab_.evidence(*pairing.deciding, phase), arm);
        short_runs.is_placed = !sides_[pairing.sides[arm]].points[pairing.point].stage.builds.empty() ||
                               !sides_.front().points[pairing.point].stage.builds.empty();
        const std::vector<double> ratios = ratios_of(lab_.evidence(*pairing.checking, phase), arm).mean;
        int sum = 0;
        for (std::size_t run = 0; run < ratios.size(); ++run)
          sum += departure_of(ratios[run], run, short_runs, tolerance_);
        if (std::abs(sum) == std::ssize(ratios)) most = std::max(most, ratios.size());
      }
    }
    return most;
  }

  void check(const Pairing& pairing, Result& result) {
    Judgement& row = result.judgement;
    if (pairing.checking == pairing.deciding) {
      result.flags.emplace_back(flag::long_runs);
      if (!row.moved.empty()) row.moved = moved::mean;
    } else if (lab_.rows(*pairing.checking).front().runs.empty() || departures(pairing) > 0) {
      row = {.median = row.median,
             .mean = row.mean,
             .tail = row.tail,
             .gate = Gate::open,
             .is_settled = row.is_settled};
      result.reason = "the budget ended before long runs had borne the short ones out";
    }
  }

  Lab& lab_;
  std::vector<Side>& sides_;
  double tolerance_;
  std::deque<WorkloadType> placed_;
  std::set<std::size_t> unmoved_;
};

}  // namespace

std::unique_ptr<Turns> turns_of_functions(Lab& lab, std::vector<Side>& sides, const Question& question) {
  return std::make_unique<FunctionTurns>(lab, sides, question.criteria);
}

}  // namespace rib::ab
