#pragma once

// A point whose subjects are one another's interferers.

#include <span>

#include "study/subject.hpp"

namespace rib::prediction {

/// Its protocol has a contrast for each subject: among the others, over alone.
inline Point shared_point(std::span<const Subject> subjects, Sharing sharing, std::uint64_t batch = 1) {
  Point point;
  Protocol protocol{.orders = {{}}, .sharing = sharing, .batch = batch};
  for (std::size_t s = 0; s < subjects.size(); ++s) {
    const std::string number = s == 0 ? "" : std::to_string(s + 1);
    const std::string among = std::string(arm::measured) + number;
    const std::string alone = std::string(arm::baseline) + number;
    Stage& stage = point.stages.emplace_back(subjects[s].stage);
    if (s > 0) std::tie(stage.name, stage.part) = std::pair("subject" + number, Part::baseline);
    protocol.arms.insert(protocol.arms.end(), {{among, s, Arm::Before::interference}, {alone, s}});
    protocol.orders.front().insert(protocol.orders.front().end(), {2 * s, 2 * s + 1});
    protocol.contrasts.push_back({among, alone});
  }
  point.protocol = std::move(protocol);
  return point;
}

}  // namespace rib::prediction
