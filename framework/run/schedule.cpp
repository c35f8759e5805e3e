#include "run/schedule.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "base/hash.hpp"

namespace rib {

void Schedule::add(std::vector<RunRange> runs, std::uint64_t seed) {
  begin_run(queues_.emplace_back(Queue{std::move(runs), seed}));
}

void Schedule::begin_run(Queue& queue) {
  queue.run = std::numeric_limits<std::uint64_t>::max();
  queue.turns = 0;
  for (const RunRange& range : queue.left) {
    if (range.begin < range.end) queue.run = std::min(queue.run, range.begin);
  }
  for (std::size_t i = 0; i < queue.left.size(); ++i) {
    if (queue.left[i].begin == queue.run && queue.run < queue.left[i].end) queue.points.push_back(i);
  }
  std::shuffle(queue.points.begin(), queue.points.end(),
               std::mt19937_64(Hash().add(queue.seed).add(queue.run).value()));
}

std::optional<Schedule::Turn> Schedule::next() {
  const auto queue =
      std::ranges::min_element(queues_, {}, [](const Queue& one) { return std::pair(one.run, one.turns); });
  if (queue == queues_.end() || queue->points.empty()) return std::nullopt;
  ++queue->turns;
  return Turn{static_cast<std::size_t>(queue - queues_.begin()), queue->run, &queue->points};
}

void Schedule::advance(std::size_t experiment, bool well) {
  Queue& queue = queues_[experiment];
  RunRange& range = queue.left[queue.points.front()];
  range.begin = well ? range.begin + 1 : range.end;
  queue.points.pop_front();
  if (queue.points.empty()) begin_run(queue);
}

}  // namespace rib
