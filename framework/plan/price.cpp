#include "plan/price.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "plan/rewarming.hpp"
#include "plan/sample_layout.hpp"

namespace rib {
namespace {

using Type = Parameter::Type;

void add_times(const Point& point, const Protocol& protocol, const std::vector<Needs>& needs,
               std::size_t passes, PlannedPoint& planned) {
  constexpr double process_ns = 6e6;  // starting it, and ending it
  constexpr double sample_overhead_ns = 100;
  const auto processes = static_cast<double>(protocol.processes());
  double interleaved_ns = 0;  // one interference
  double alongside_ns = 0;    // one call of each co-runner
  for (std::size_t i = 0; i < needs.size(); ++i) {
    const Stage& stage = point.stages[i];
    planned.setup_ns += stage.interferes() ? processes * (needs[i].setup_ns + needs[i].call_ns)
                                           : needs[i].setup_ns + needs[i].call_ns + settle_ns;
    if (stage.interferes()) (stage.runs_alongside() ? alongside_ns : interleaved_ns) += needs[i].call_ns;
  }
  planned.setup_ns += processes * process_ns;
  if (protocol.is_long)
    planned.long_ns = static_cast<double>(protocol.arms.size()) * bridge::Length().least_ns;

  const auto samples_ns = [&](const Arm& arm) {
    const Needs& subject = needs[arm.subject];
    const double before_ns =
        ((arm.before == Arm::Before::nothing ? 0 : interleaved_ns) + arm.spin_ns + arm.levelling.rough_ns()) *
        subject.interferences;
    return static_cast<double>(protocol.block + protocol.sampled_calls) *
           (before_ns + subject.call_ns + sample_overhead_ns);
  };
  const std::vector<std::size_t>& order = protocol.orders.front();
  const Arm* previous = &protocol.arms[order.back()];
  for (const std::size_t index : order) {
    const Arm& arm = protocol.arms[index];
    const double call_ns = needs[arm.subject].call_ns;
    planned.repeat_ns += samples_ns(arm);
    if (arm.accompanied) planned.repeat_ns += alongside_ns + settle_ns;
    if (needs_rewarming(*previous, arm))
      planned.repeat_ns += Rewarming::usual_ns(call_ns, samples_ns(*previous));
    previous = &arm;
  }
  planned.repeat_ns *= static_cast<double>(passes);
}

class Pricer {
 public:
  Pricer(const Plan& plan, const Resources& resources)
      : plan_(plan), experiment_(plan.experiment), resources_(resources) {}

  PlannedPoint price(const Point& point) {
    std::vector<Needs> needs;
    needs.reserve(point.stages.size());
    for (const Stage& stage : point.stages) needs.push_back(needs_of(stage));
    co_runner_cpus(point, resources_.cpu, own_cpus(resources_.cpu, experiment_.cpus));

    const Protocol protocol = protocol_of(point);
    const std::vector<SampleLayout> layouts = layouts_of(point, protocol, plan_.counting.passes);
    PlannedPoint planned;
    for (std::size_t i = 0; i < needs.size(); ++i) {
      const Stage& stage = point.stages[i];
      planned.memory_bytes += needs[i].memory_bytes;
      planned.disk_bytes += needs[i].disk_bytes;
      for (std::size_t p = 0; p < stage.values.size(); ++p) {
        planned.writes_files |= stage.type->declaration.parameters[p].type == Type::output_path &&
                                !std::get<std::string>(stage.values[p]).empty();
      }
    }
    planned.writes_files |= planned.disk_bytes > 0;
    require_room(point, needs, &Needs::memory_bytes, resources_.memory_bytes, "memory");
    require_room(point, needs, &Needs::disk_bytes, resources_.disk_bytes,
                 "space in " + resources_.scratch.native());
    const std::uint64_t rows = point.repeats.value_or(experiment_.repeats) * protocol.block;
    planned.samples = rows * protocol.arms.size() * layouts.front().phases.size() * layouts.size();
    planned.memory_bytes += rows * row_words(layouts) * sizeof(std::uint64_t);
    require_room_for_samples(planned.memory_bytes);

    add_times(point, protocol, needs, layouts.size(), planned);
    return planned;
  }

 private:
  [[noreturn]] void refuse(const Stage& stage, std::string_view key, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", experiment_.sweep.where(stage.name, key), cause));
  }

  Needs needs_of(const Stage& stage) {
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const Parameter& parameter = stage.type->declaration.parameters[i];
      const auto* const cache = std::get_if<std::string>(&stage.values[i]);
      if (parameter.type != Type::size || cache == nullptr) continue;
      throw Skip(
          fmt::format(R"(the size of this machine's {} is unknown; write {}.{} in bytes, such as "512KiB")",
                      *cache, stage.name, parameter.name));
    }
    try {
      Needs needs = stage.type->needs({stage.values, stage.role(), experiment_.seed, resources_.scratch});
      needs.call_ns = std::max(needs.call_ns, static_cast<double>(stage.batch_ns));
      return needs;
    } catch (const Skip& skip) {
      throw Skip(fmt::format("{}: {}", stage.type->name, skip.what()));
    } catch (const std::exception& error) {
      refuse(stage, {}, fmt::format("{}: {}", stage.type->name, error.what()));
    }
  }

  /// Blames the largest size of the hungriest stage.
  void require_room(const Point& point, const std::vector<Needs>& needs, std::uint64_t Needs::*amount,
                    std::uint64_t available, std::string_view what) const {
    double total = 0;
    for (const Needs& part : needs) total += static_cast<double>(part.*amount);
    if (total <= static_cast<double>(available)) return;
    const Stage& stage =
        point.stages[static_cast<std::size_t>(std::ranges::max_element(needs, {}, amount) - needs.begin())];
    std::string key;
    std::uint64_t largest = 0;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const auto* const number = std::get_if<std::uint64_t>(&stage.values[i]);
      if (number == nullptr || *number <= largest) continue;
      largest = *number;
      key = stage.type->declaration.parameters[i].name;
    }
    refuse(stage, key,
           fmt::format("a point needs {} of {}, and {} is available; make {}{} smaller", format_bytes(total),
                       what, format_bytes(static_cast<double>(available)), stage.name,
                       key.empty() ? "" : "." + key));
  }

  void require_room_for_samples(std::uint64_t bytes) const {
    if (bytes <= resources_.memory_bytes) return;
    const Setting* const repeats = experiment_.file.top.find("repeats");
    throw InputError(fmt::format(
        "{}: with its samples a point needs {} of memory, and {} is available; make repeats smaller",
        repeats != nullptr ? repeats->where : experiment_.file.source.name,
        format_bytes(static_cast<double>(bytes)),
        format_bytes(static_cast<double>(resources_.memory_bytes))));
  }

  const Plan& plan_;
  const Experiment& experiment_;
  const Resources& resources_;
};

}  // namespace

PlannedPoint price(const Point& point, const Plan& plan, const Resources& resources) {
  return Pricer(plan, resources).price(point);
}

}  // namespace rib
