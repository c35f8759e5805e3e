#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/sheet.hpp"
#include "stats/flags.hpp"
#include "stats/looks.hpp"
#include "watch/observation.hpp"

namespace rib::watch {
namespace {

using Unit = Column::Unit;

/// About what a reading of the timer adds to each call, live or replayed.
constexpr double floor_ns = 20;

struct Result {
  const Watched* seen = nullptr;
  std::string name;  ///< as short as tells it from the others
  std::string reason;
  LiveTimes live;
  Estimate slowdown;
  Estimate warm_ns;
  Estimate lukewarm_ns;
  double lost_share = unknown;

  [[nodiscard]] double way_to_lukewarm() const {
    return lukewarm_ns.value > 1.1 * warm_ns.value
               ? (live.median_ns.value - warm_ns.value) / (lukewarm_ns.value - warm_ns.value)
               : unknown;
  }
  [[nodiscard]] std::vector<std::string> flags() const {
    return warm_ns.value < 10 * floor_ns ? std::vector{std::string(flag::near_floor)}
                                         : std::vector<std::string>();
  }
};

// The warm and lukewarm times are those of the median call, whichever sizes the captures happened to have.
Result result_of(const Watched& one, const Observation& seen) {
  Result result{&one, without_signature(one.match.name), one.obstacle(),
                live_times(one.live_ns, seen.step_ns)};
  const auto is_namesake = [&](const Watched& other) {
    return &other != &one && without_signature(other.match.name) == result.name;
  };
  if (std::ranges::any_of(seen.functions, is_namesake)) result.name = one.match.name;
  if (!result.reason.empty()) return result;
  const Estimate slowdown = one.slowdown(seen.step_ns);
  if (slowdown.high < 0.9) {
    result.reason =
        "its replays are slower than its live calls, so a copy does not behave as the program does";
    return result;
  }
  std::vector<double> ratios;
  ratios.reserve(one.replays.size());
  for (const Replay& replay : one.replays) ratios.push_back(replay.lukewarm_ns / replay.warm_ns);
  result.slowdown = slowdown;
  result.warm_ns =
      product_of(result.live.median_ns, {1 / slowdown.value, 1 / slowdown.high, 1 / slowdown.low});
  result.lukewarm_ns = product_of(result.warm_ns, geometric_estimate(ratios));
  const double all_ns = static_cast<double>(one.calls) * std::max(result.live.usual_mean_ns - floor_ns, 0.0);
  if (seen.cpu_ns > 0)
    result.lost_share = std::clamp(std::min(all_ns / seen.cpu_ns, 1.0) * (1 - 1 / slowdown.value), 0.0, 1.0);
  return result;
}

Table table_of(std::span<const Result> results, bool for_people) {
  Sheet sheet(for_people);
  for (const Result& result : results) {
    const Watched& one = *result.seen;
    if (for_people && one.calls == 0) continue;
    sheet.begin_row();
    sheet.add({"name", "function"}, for_people ? result.name : one.match.name);
    sheet.add(Field{"library"}, one.match.library);
    sheet.add({"calls", "calls"}, static_cast<std::int64_t>(one.calls));
    sheet.add({"live_ns", "live", Unit::ns}, result.live.median_ns, "");
    sheet.add({"live_mean_ns", "", Unit::ns}, result.live.mean_ns);
    sheet.add({"live_p99_ns", "p99", Unit::ns}, result.live.p99_ns, "");
    sheet.add({"warm_ns", "warm", Unit::ns}, result.warm_ns, "");
    sheet.add({"lukewarm_ns", "lukewarm", Unit::ns}, result.lukewarm_ns, "");
    sheet.add({"slowdown", "slowdown", Unit::ratio}, result.slowdown, "interval");
    sheet.add(Field{"lost_share"}, number_cell(result.lost_share));
    sheet.add({"gap_ns", "gap", Unit::ns}, number_cell(one.gaps_ns.empty() ? unknown : median(one.gaps_ns)));
    sheet.add({"captures", "captures"}, std::ssize(one.replays));
    sheet.add({"pause_ns", "", Unit::ns}, number_cell(one.longest_pause_ns));
    sheet.add(Field{"status"}, std::string(one.live_ns.empty() ? status::skipped : status::ok));
    sheet.add(Field{"reason"}, text_cell(result.reason));
    sheet.add({"flags", "notes"}, join(result.flags(), " "));
  }
  return std::move(sheet).finish();
}

std::string sentence_for(const Result& result) {
  if (result.seen->live_ns.empty())
    return fmt::format("{} was not measured: {}.", result.name, result.reason);
  const std::string takes =
      fmt::format("{} takes {} here", result.name, format_ns(result.live.median_ns.value));
  const Estimate& slowdown = result.slowdown;
  if (!slowdown.known()) return fmt::format("{}. Its warm time is unknown: {}.", takes, result.reason);
  const std::string times = fmt::format("{:.2f} times its warm time ({:.2f} to {:.2f})", slowdown.value,
                                        slowdown.low, slowdown.high);
  if (slowdown.high <= 1.1) return fmt::format("{}, {}, so it runs warm.", takes, times);
  if (slowdown.low <= 1) return fmt::format("{}, {}, so it is not surely slower than warm.", takes, times);
  const double way = result.way_to_lukewarm();
  const std::string where =
      std::isnan(way) ? "Lukewarm calls are hardly slower than warm ones, so the cause is another. It"
      : way > 1.1     ? "That is slower than lukewarm. It"
                      : fmt::format("That is {:.0f}% of the way to lukewarm. It", 100 * std::min(way, 1.0));
  const double percent = 100 * result.lost_share;
  return fmt::format("{}, {}. {} loses {} of the program's CPU time.", takes, times, where,
                     std::isnan(percent) ? "an unknown share"
                     : percent < 0.1     ? "under 0.1%"
                                         : fmt::format("{:.1f}%", percent));
}

/// For each name that gave no call.
void describe_silence(const Observation& seen, const Names& names, std::vector<std::string>& sentences) {
  for (std::size_t p = 0; p < names.patterns().size(); ++p) {
    std::size_t matches = 0;
    bool is_told = false;
    for (const Watched& one : seen.functions) {
      if (std::ranges::count(one.match.patterns, p) == 0) continue;
      ++matches;
      is_told |= one.calls > 0 || !one.match.refusal.empty();
    }
    if (is_told) continue;
    const std::vector<std::string> near = names.near(p);
    sentences.push_back(fmt::format(
        matches == 0
            ? fmt::runtime(
                  "No function is named '{}'. It may have been inlined, or be static in a stripped file.{}")
            : fmt::runtime("'{}' was never called. Its callers may have inlined it.{}"),
        names.patterns()[p], near.empty() ? "" : " Near names are " + join(near, ", ") + "."));
  }
}

Chart chart_of(std::span<const Result> results, const std::string& program, const MachineRecord& machine) {
  constexpr std::size_t most_drawn = 12;
  Chart chart{.name = "watch " + program,
              .title = "Functions inside " + program,
              .subtitle = machine.cpu_model + "; a live bar holds the middle 80% of the calls",
              .y = {"time of a call", Unit::ns},
              .curves = {{"warm"}, {"live"}, {"lukewarm"}}};
  for (const Result& result : results) {
    if (result.seen->live_ns.empty() || chart.categories.size() == most_drawn) continue;
    const auto x = static_cast<double>(chart.categories.size());
    chart.categories.push_back(result.name);
    chart.curves[1].dots.push_back({x, result.live.spread_ns});
    if (!result.slowdown.known()) continue;
    chart.curves[0].dots.push_back({x, result.warm_ns});
    chart.curves[2].dots.push_back({x, result.lukewarm_ns});
  }
  std::erase_if(chart.curves, [](const Chart::Curve& curve) { return curve.dots.empty(); });
  return chart;
}

}  // namespace

std::size_t Watched::failed_captures() const {
  std::size_t all = 0;
  for (const auto& [reason, count] : failures) all += count;
  return all;
}

// Those that fail are other calls than those that do not, so a few may be left out, and no more.
std::string Watched::obstacle() const {
  if (!match.refusal.empty()) return match.refusal;
  if (calls == 0) return "it was never called";
  if (live_ns.empty()) return "no call of it was seen to return undisturbed";
  if (mostly_faults) return "most of its calls need the kernel for a page fault";
  if (3 * failed_captures() > replays.size())
    return std::ranges::max_element(failures, {}, [](const auto& entry) { return entry.second; })->first;
  return replays.size() < 4 ? "too few calls could be captured; let the program run for longer" : "";
}

Estimate Watched::slowdown(double step_ns) const {
  return live_slowdown(replays, step_ns, 1 - usual_error * share_of_look(replays.size()));
}

Findings findings_of(const Observation& seen, const Names& names, const std::string& program,
                     const MachineRecord& machine) {
  constexpr std::size_t most_told = 10;
  std::vector<Result> results;
  results.reserve(seen.functions.size());
  for (const Watched& one : seen.functions) results.push_back(result_of(one, seen));
  std::ranges::stable_sort(results, std::greater(), [](const Result& one) {
    return std::tuple(one.slowdown.low > 1 ? std::fmax(one.lost_share, 0) : -1, one.seen->calls,
                      !one.seen->match.refusal.empty());
  });
  Answer answer{program, {}, table_of(results, false), table_of(results, true)};
  FlagNotes notes;
  std::size_t untold = 0;
  for (const Result& result : results) {
    notes.add({}, result.flags(), Topic::watch);
    if (result.seen->calls == 0 && result.seen->match.refusal.empty()) continue;
    answer.sentences.size() < most_told ? answer.sentences.push_back(sentence_for(result)) : void(++untold);
  }
  if (untold > 0)
    answer.sentences.push_back(
        fmt::format("rib summary --answers --format csv has {} more, with the reasons.", untold));
  describe_silence(seen, names, answer.sentences);
  if (std::ranges::any_of(results, [](const Result& one) { return one.slowdown.low > 1.1; }))
    answer.sentences.emplace_back(
        "A warm call repeats one input, as a benchmark does. So a slowdown includes the new data and new "
        "paths that live calls meet.");
  if (seen.left_out > 0)
    answer.sentences.push_back(fmt::format("At most {} functions are watched, so {} more were left out.",
                                           most_functions, seen.left_out));
  if (seen.misses_later_files)
    answer.sentences.emplace_back(
        "This system's loader could not be followed, so libraries that were loaded later are left out.");
  if (Chart chart = chart_of(results, program, machine); !chart.curves.empty())
    answer.charts = {std::move(chart)};
  return {.answers = {std::move(answer)}, .notes = notes.lines()};
}

}  // namespace rib::watch
