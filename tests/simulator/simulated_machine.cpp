#include "tests/simulator/simulated_machine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <system_error>

#include "tests/simulator/front_end.hpp"

namespace rib::test {

using probe::Walk;

class SimulatedMachine::SimulatedLoop : public probe::TimedLoop {
 public:
  /// `settle` gives the cycles of a step with or without the neighbour. A warm-up takes at least
  /// `warm_steps`.
  SimulatedLoop(SimulatedMachine& machine, std::size_t warm_steps, std::function<double(bool busy)> settle)
      : machine_(machine), warm_steps_(warm_steps), settle_(std::move(settle)) {}

  double ns_per_step(std::size_t steps) override {
    const bool busy = machine_.neighbour_runs();
    std::optional<double>& cycles = cycles_[busy ? 1 : 0];
    if (!cycles) cycles = settle_(busy);
    machine_.timed_ns(*cycles * static_cast<double>(std::max(steps, warm_steps_)));
    return machine_.timed_ns(*cycles * static_cast<double>(steps)) / static_cast<double>(steps);
  }

 private:
  SimulatedMachine& machine_;
  std::size_t warm_steps_;
  std::function<double(bool)> settle_;
  std::array<std::optional<double>, 2> cycles_;
};

bool SimulatedMachine::neighbour_runs() const {
  const auto spell = static_cast<std::uint64_t>(now_ns_ / design_.neighbour.spell_ns);
  return static_cast<double>(scramble(~seed_, spell) % 1000) < 1000 * design_.neighbour.busy_share;
}

double SimulatedMachine::timed_ns(double cycles) {
  // The frequency moves between two states a few times a second.
  const double ghz =
      design_.ghz * (scramble(seed_ + 1, static_cast<std::uint64_t>(now_ns_ / 200e6)) % 3 == 0 ? 0.9 : 1);
  double ns = cycles / ghz * (1 + design_.jitter * std::normal_distribution<double>()(random_));
  if (std::uniform_real_distribution<double>()(random_) < ns * design_.interrupts_a_ns) ns += 8000;
  const double start_ns = now_ns_;
  now_ns_ += ns;
  return (std::floor(now_ns_ / design_.timer_step_ns) - std::floor(start_ns / design_.timer_step_ns)) *
         design_.timer_step_ns;
}

probe::Pace SimulatedMachine::pace() {
  constexpr double adds = 25'600;
  constexpr double nops = 38'400;
  const double cycle_ns = timed_ns(adds) / adds;
  return {cycle_ns, nops * cycle_ns / timed_ns(nops / (neighbour_runs() ? 3 : 6))};
}

void SimulatedMachine::reserve(std::size_t bytes) {
  if (bytes > design_.memory_bytes)
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory));
}

void SimulatedMachine::require_code() const {
  if (design_.forbids_code)
    throw std::system_error(std::make_error_code(std::errc::permission_denied), "generated code");
}

std::unique_ptr<probe::TimedLoop> SimulatedMachine::prepare(const Walk& walk) {
  const std::size_t bytes = std::ranges::max(walk.offsets);
  if (walk.kind == Walk::Kind::loads) {
    reserve(bytes);
  } else if (walk.kind != Walk::Kind::aliased_loads) {
    require_code();
    constexpr double ns_for_a_byte = 0.5;  // of page faults
    now_ns_ += ns_for_a_byte * static_cast<double>(bytes);
  }
  return std::make_unique<SimulatedLoop>(*this, 2 * walk.offsets.size(), [this, &walk](bool busy) {
    return is_row(walk) ? row_cycles(design_, walk, busy) : hierarchy_.settled_cycles(walk, busy);
  });
}

std::unique_ptr<probe::TimedLoop> SimulatedMachine::prepare_routine(const probe::Routine& routine) {
  const bool learns = routine.kind == probe::Routine::Kind::repeating_branch;
  if (!learns && routine.kind != probe::Routine::Kind::random_branch) require_code();
  return std::make_unique<SimulatedLoop>(*this, learns ? 24 * routine.extent : 0, [this, routine](bool busy) {
    return routine_cycles(design_, routine, busy);
  });
}

std::vector<double> SimulatedMachine::ns_per_load(const probe::Reload& reload) {
  const std::vector<double> cycles = hierarchy_.reload_cycles(reload, neighbour_runs());
  const std::size_t lines = reload.read_pages.size() * design_.page_bytes / design_.line_bytes;
  timed_ns(100 + static_cast<double>(lines) * 5 * 3 +
           static_cast<double>(reload.offsets.size()) * 100);  // five passes
  const std::size_t loads = reload.offsets.size() / reload.chains;
  std::vector<double> times;
  times.reserve(cycles.size());
  for (const double chain_cycles : cycles)
    times.push_back(timed_ns(chain_cycles) / static_cast<double>(loads));
  return times;
}

// The data outlasts as much other data as a cache holds.
probe::Revisit SimulatedMachine::revisit(std::uint64_t bytes) {
  constexpr double visited_lines = 128;
  reserve(bytes);
  const std::size_t lines = bytes / design_.line_bytes;
  const double cycles = lines <= design_.l2.entries   ? design_.l2.cycles
                        : lines <= design_.l3.entries ? design_.l3.cycles
                                                      : design_.memory_cycles;
  timed_ns(static_cast<double>(lines) * 9 * 3);  // nine passes
  const auto quickest = [&](double each) {
    return std::min(
        {timed_ns(visited_lines * each), timed_ns(visited_lines * each), timed_ns(visited_lines * each)});
  };
  return {quickest(cycles), quickest(design_.memory_cycles)};
}

}  // namespace rib::test
