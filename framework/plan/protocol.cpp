#include "plan/protocol.hpp"

#include <algorithm>
#include <numeric>

#include "plan/point.hpp"

namespace rib {

std::vector<std::size_t> Protocol::subjects() const {
  std::vector<std::size_t> stages(arms.size());
  std::ranges::transform(arms, stages.begin(), &Arm::subject);
  std::ranges::sort(stages);
  stages.erase(std::unique(stages.begin(), stages.end()), stages.end());
  return stages;
}

std::size_t Protocol::process_of(std::size_t subject) const {
  if (!apart) return 0;
  const std::vector<std::size_t> all = subjects();
  return static_cast<std::size_t>(std::ranges::find(all, subject) - all.begin());
}

std::vector<std::vector<std::size_t>> balanced_orders(std::size_t arms) {
  std::vector<std::vector<std::size_t>> orders;
  std::vector<std::size_t> order(arms);
  // The steps from each arm to the next all differ, so in its shifts each arm follows every other alike.
  for (std::size_t i = 0; i < arms; ++i) order[i] = i % 2 != 0 ? (i + 1) / 2 : (arms - i / 2) % arms;
  for (std::size_t shift = 0; shift < arms; ++shift) {
    orders.push_back(order);
    if (arms > 2) orders.emplace_back(order.rbegin(), order.rend());
    for (std::size_t& arm : order) arm = (arm + 1) % arms;
  }
  return orders;
}

Protocol paired_protocol(Arm treated) {
  treated.name = arm::measured;
  return {.arms = {std::move(treated), {std::string(arm::baseline)}}, .orders = {{1, 0}}};
}

Protocol protocol_of(const Point& point) {
  if (point.protocol) return *point.protocol;
  using Before = Arm::Before;
  const bool interleaves = std::ranges::count(point.stages, interleaved, &Stage::placement) > 0;
  const bool has_own_baseline = point.stages.back().part == Part::baseline;

  Protocol protocol;
  const auto add = [&](std::string_view name, std::size_t subject, Before before, bool accompanied = false) {
    protocol.arms.push_back({std::string(name), subject, before, accompanied});
    return protocol.arms.size() - 1;
  };
  std::vector own = {add(arm::measured, 0, interleaves ? Before::interference : Before::nothing,
                         std::ranges::any_of(point.stages, &Stage::runs_alongside))};
  if (point.stages.size() == 1) {
    protocol.orders = {own};
    return protocol;
  }
  const std::size_t baseline =
      add(arm::baseline, has_own_baseline ? point.stages.size() - 1 : 0, Before::nothing);
  std::vector<std::size_t> last;
  if (interleaves) last = {add(arm::idle, 0, Before::spin)};
  if (interleaves && has_own_baseline) own.insert(own.begin(), add(arm::undisturbed, 0, Before::nothing));

  // Two workloads take turns to go first, since either may gain from following the other.
  for (const bool baseline_first : {true, false}) {
    if (!baseline_first && !has_own_baseline) break;
    std::vector<std::size_t>& order = protocol.orders.emplace_back(own);
    order.insert(baseline_first ? order.begin() : order.end(), baseline);
    order.insert(order.end(), last.begin(), last.end());
  }
  return protocol;
}

}  // namespace rib
