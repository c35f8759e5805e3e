#include "study/explain/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>

#include "base/structure.hpp"

namespace rib::explain {
namespace {

using Depth = Levelling::Depth;

constexpr std::array<std::string_view, 9> step_names = {
    "", "vector-units", "translations", "data", "code-lines", "code-caches", "wait", "directions", "targets"};
/// A re-warmed call is within a few percent of an undisturbed one, so less than this cannot be split.
constexpr double least_slowdown = 0.05;

std::string arm_at(std::string_view side, Depth depth) {
  return depth == Depth::none ? std::string(side)
                              : fmt::format("{}+{}", side, step_names[static_cast<std::size_t>(depth)]);
}
std::string arm_without(std::size_t place) { return fmt::format("{}+all-but-{}", arm::measured, place + 1); }
std::string arm_asleep() { return fmt::format("{}+asleep", arm::measured); }

class Gaps {
 public:
  explicit Gaps(const ArmTimes& times) : times_(times) {}

  [[nodiscard]] double time(const std::string& name) const {
    const auto found = times_.find(name);
    return found != times_.end() ? found->second : unknown;
  }
  [[nodiscard]] double slowed(Depth depth) const { return time(arm_at(arm::measured, depth)); }
  [[nodiscard]] double warm(Depth depth) const { return time(arm_at(arm::baseline, depth)); }
  [[nodiscard]] double at(Depth depth) const { return slowed(depth) - warm(depth); }

 private:
  const ArmTimes& times_;
};

using Difference = std::function<double(Gaps)>;

/// What the steps after one depth, up to another, take from the gap.
Difference closing(Depth from, Depth to) {
  return [=](Gaps gaps) { return gaps.at(from) - gaps.at(to); };
}

/// The machine's speed moves all the arms of a run alike, so each run is brought to the speed of the usual
/// one.
std::vector<ArmTimes> at_one_speed(std::span<const ArmTimes> given) {
  std::vector<ArmTimes> runs(given.begin(), given.end());
  std::vector<double> paces;
  for (const ArmTimes& run : runs) {
    std::vector<double> times;
    std::ranges::copy_if(run | std::views::values, std::back_inserter(times),
                         [](double ns) { return ns > 0; });
    paces.push_back(geometric_estimate(times).value);
  }
  const double usual = geometric_estimate(paces).value;
  for (std::size_t i = 0; i < runs.size() && usual > 0; ++i) {
    for (double& ns : runs[i] | std::views::values) ns *= usual / paces[i];
  }
  return runs;
}

/// `total`, with the interval of the paired slowdown where there is one. A few slow runs widen that less.
Estimate bounded_by_slowdown(Estimate total, std::span<const ArmTimes> runs, double warm_ns,
                             double confidence) {
  std::vector<double> slowdowns;
  for (const ArmTimes& run : runs)
    slowdowns.push_back(Gaps(run).slowed(Depth::none) / Gaps(run).warm(Depth::none));
  const Estimate slowdown = geometric_estimate(slowdowns, 0, confidence);
  if (!slowdown.has_interval()) return total;
  total.low = std::min(total.value, warm_ns * (slowdown.low - 1));
  total.high = std::max(total.value, warm_ns * (slowdown.high - 1));
  return total;
}

Causes::Finding finding_of(const Causes& causes, double step_ns) {
  const Estimate& total = causes.total_ns;
  const double least_ns = std::max(least_slowdown * causes.warm_ns, step_ns);
  if (is_shown(total)) return total.value > least_ns ? Causes::Finding::slower : Causes::Finding::nothing;
  return total.high <= 2 * least_ns ? Causes::Finding::nothing : Causes::Finding::unclear;
}

}  // namespace

Protocol causes_protocol(const Arm& slowed, std::span<const Selection> places) {
  Protocol protocol = paired_protocol(slowed);
  const auto add = [&](std::size_t side, std::string name, Levelling levelling) {
    Arm arm = protocol.arms[side];
    arm.name = std::move(name);
    arm.levelling = std::move(levelling);
    protocol.arms.push_back(std::move(arm));
  };
  for (std::size_t step = 1; step < step_names.size(); ++step) {
    const auto depth = static_cast<Depth>(step);
    add(0, arm_at(arm::measured, depth), {depth});
    add(1, arm_at(arm::baseline, depth), {depth});
  }
  add(0, arm_asleep(), {.depth = Depth::code_lines, .lets_sleep = true});
  for (std::size_t i = 0; i < places.size(); ++i) add(0, arm_without(i), {Depth::code_lines, places[i]});
  protocol.orders = balanced_orders(protocol.arms.size());
  return protocol;
}

std::vector<Cause> Causes::shown(double least_share) const {
  std::vector<Cause> found;
  for (std::size_t i = 0; i < static_cast<std::size_t>(Cause::other) && finding == Finding::slower; ++i) {
    if (is_shown(extra_ns[i]) && shares[i] >= least_share) found.push_back(static_cast<Cause>(i));
  }
  std::ranges::stable_sort(found, std::greater(), [&](Cause cause) { return share_of(cause); });
  return found;
}

double Causes::not_told_apart() const {
  double rest = 1;
  for (const Cause cause : shown()) rest -= share_of(cause);
  return std::max(rest, 0.0);
}

bool Causes::is_decided() const {
  const auto largest = static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin());
  return finding == Finding::nothing || (finding == Finding::slower && is_shown(extra_ns[largest]));
}

bool Causes::is_precise() const {
  const auto within = [&](double share) {
    return [limit = share * total_ns.value](const Estimate& part) {
      // A large part need not be known as closely as a small one.
      return !part.has_interval() || (part.high - part.low) / 2 <= limit + 0.15 * part.value;
    };
  };
  return finding == Finding::nothing ||
         (std::ranges::all_of(extra_ns, within(0.08)) && std::ranges::all_of(places_ns, within(0.04)));
}

Causes split(std::span<const ArmTimes> measured, std::size_t places, Traced traced, double step_ns,
             double confidence) {
  const std::vector<ArmTimes> runs = at_one_speed(measured);
  const auto estimate = [&](const Difference& contrast) {
    std::vector<double> values;
    for (const ArmTimes& run : runs) {
      const double value = contrast(Gaps(run));
      if (std::isfinite(value)) values.push_back(value);
    }
    return arithmetic_estimate(values, confidence);
  };
  Causes causes{
      .warm_ns = estimate([](Gaps gaps) { return gaps.warm(Depth::none); }).value,
      .total_ns = estimate([](Gaps gaps) { return gaps.at(Depth::none); }),
      .targets_ns = estimate(closing(Depth::directions, Depth::targets)),
      .learnt_ns = estimate([](Gaps gaps) { return gaps.warm(Depth::directions) - gaps.warm(Depth::wait); })};
  causes.total_ns = bounded_by_slowdown(causes.total_ns, runs, causes.warm_ns, confidence);
  causes.finding = finding_of(causes, step_ns);

  // Waking the vector units takes time, which may help by itself, and a pause may put to sleep units that the
  // interference left awake. So they count only as far as waking beats both doing nothing and a pause.
  const Difference by_waking = closing(Depth::none, Depth::vector_units);
  const Difference by_pause = [](Gaps gaps) {
    return gaps.time(arm_asleep()) - gaps.slowed(Depth::code_lines);
  };
  const Difference by_vectors =
      std::abs(estimate(by_waking).value) < std::abs(estimate(by_pause).value) ? by_waking : by_pause;
  const Difference unmeasured = [](Gaps) { return unknown; };
  const std::array<Difference, cause_names.size() - 1> named = {
      traced.has_footprint ? closing(Depth::translations, Depth::data) : unmeasured,
      closing(Depth::data, Depth::code_caches),
      traced.has_footprint ? closing(Depth::vector_units, Depth::translations) : unmeasured,
      closing(Depth::wait, Depth::targets), traced.may_use_vectors ? by_vectors : [](Gaps) { return 0.0; }};
  std::ranges::transform(named, causes.extra_ns.begin(), estimate);
  causes.extra_ns.back() = estimate([&](Gaps gaps) {
    double rest = gaps.at(Depth::none);
    for (const Difference& part : named) rest -= std::isfinite(part(gaps)) ? part(gaps) : 0;
    return rest;
  });
  std::ranges::transform(causes.extra_ns, causes.shares.begin(),
                         [](const Estimate& extra) { return std::fmax(extra.value, 0); });
  const double sum = std::reduce(causes.shares.begin(), causes.shares.end());
  for (double& share : causes.shares) share = sum > 0 ? share / sum : 0;
  for (std::size_t i = 0; i < places; ++i) {
    causes.places_ns.push_back(
        estimate([&](Gaps gaps) { return gaps.time(arm_without(i)) - gaps.slowed(Depth::code_lines); }));
  }
  return causes;
}

}  // namespace rib::explain
