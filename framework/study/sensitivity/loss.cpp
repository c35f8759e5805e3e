#include "study/sensitivity/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace rib {
namespace {

/// The share of a turn that is lost at a notable slowdown.
constexpr double notable_share = 1 - 1 / notable_slowdown;
/// The kernel's own work of resuming a program goes cold too, so any program loses a little.
constexpr double least_share = 0.02;

/// A longer turn loses at least as much as a shorter one, but has fewer turns to show it.
const Loss* largest_sure_loss(std::span<const Loss> losses) {
  const Loss* largest = nullptr;
  for (const Loss& loss : losses) {
    if (loss.lost_ns.low > 0 && (largest == nullptr || loss.lost_ns.value > largest->lost_ns.value))
      largest = &loss;
  }
  return largest;
}

std::string describe_loss(const Loss& loss) {
  std::string text = format_ns(loss.lost_ns.value);
  if (loss.lost_ns.has_interval())
    text += fmt::format(" ({} to {})", format_ns(loss.lost_ns.low), format_ns(loss.lost_ns.high));
  return text;
}

std::string describe_idle(const Loss& loss) {
  if (!(loss.idle_ns > loss.lost_ns.value / 2)) return "";
  return fmt::format("; just waiting as long, {}, costs {}", format_ns(loss.interfere_ns),
                     format_ns(loss.idle_ns));
}

std::string describe_losses(std::span<const Loss> losses) {
  if (losses.empty()) return "not measured";
  const Loss& first = losses.front();
  if (!first.lost_ns.has_interval())
    return fmt::format("it lost {} at each interruption, in one run", describe_loss(first));
  const Loss* const sure = largest_sure_loss(losses);
  if (sure == nullptr) {
    const double most_ns = std::max(first.lost_ns.high, 0.0);
    return fmt::format("no sure loss at an interruption, and at most {} of a turn of {}", format_ns(most_ns),
                       format_ns(first.quantum_ns));
  }
  const double critical_ns = critical_quantum_ns(losses);
  // Beyond the turns that were tried it may lose more, and in much shorter ones less.
  const char* const bound = critical_ns > 2 * losses.back().quantum_ns ? "at least"
                            : critical_ns < first.quantum_ns / 2       ? "at most"
                                                                       : "about";
  return fmt::format(
      "it loses {} at each interruption, with a quantum of {}{}. That slows it by {:.0f}% at a quantum of {} "
      "{}",
      describe_loss(*sure), format_ns(sure->quantum_ns), describe_idle(*sure), 100 * (notable_slowdown - 1),
      bound, format_ns(critical_ns));
}

/// Every larger amount must bear it out, so that one stray point is no onset.
const Loss* least_costly_amount(const std::vector<Loss>& rungs) {
  const Loss* onset = nullptr;
  for (auto rung = rungs.rbegin(); rung != rungs.rend() && rung->lost_ns.value > least_share * rung->turn_ns;
       ++rung) {
    if (rung->lost_ns.low > least_share * rung->turn_ns && !(rung->idle_ns > rung->lost_ns.value / 2))
      onset = &*rung;
  }
  return onset;
}

}  // namespace

double critical_quantum_ns(std::span<const Loss> losses) {
  const Loss* const sure = largest_sure_loss(losses);
  return sure != nullptr ? sure->lost_ns.value / notable_share : unknown;
}

std::vector<std::string> describe(const ProgramSensitivity& answer) {
  std::vector<std::string> lines = {fmt::format("{:<10}{} of CPU time", "Warm:", format_ns(answer.warm_ns)),
                                    fmt::format("{:<10}{}", "Lukewarm:", describe_losses(answer.lukewarm)),
                                    fmt::format("{:<10}{}", "Cold:", describe_losses(answer.cold))};
  const std::size_t heading = lines.size();
  for (std::size_t r = 0; r < resources.size(); ++r) {
    if (const Loss* const onset = least_costly_amount(answer.rungs[r])) {
      lines.push_back(fmt::format("The {} trasher slows it at {}: {} at each interruption", resources[r].name,
                                  format_amount(resources[r], onset->amount), describe_loss(*onset)));
    }
  }
  if (lines.size() == heading) {
    lines.push_back(fmt::format(
        "No single trasher surely cost it {:.0f}% of a turn, and more than waiting does", 100 * least_share));
  }
  if (answer.had_one_cpu) {
    lines.push_back(fmt::format(
        "It ran as on a machine with one CPU{}",
        answer.uses_several_cpus
            ? ", though it uses several when it may, so it may have chosen other threads or another collector"
            : ""));
  }
  if (answer.ran_apart) lines.emplace_back("Its copies ran one after another, and never side by side");
  return lines;
}

}  // namespace rib
