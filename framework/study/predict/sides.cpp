#include "study/predict/sides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/command.hpp"

namespace rib::prediction {

std::vector<Side> sides_of(const std::vector<Subject>& victims,
                           const std::vector<std::vector<Subject>>& neighbours, bool together) {
  std::vector<Side> sides;
  for (const std::vector<Subject>& sweep : neighbours) {
    std::vector<Side> before;
    if (together) before.swap(sides);
    if (before.empty()) before.push_back({.is_neighbour = true});
    if (sides.size() + before.size() * sweep.size() > most_subjects)
      throw InputError(
          fmt::format("a study takes at most {} neighbours; thin a list or range", most_subjects));
    for (const Side& start : before) {
      for (const Subject& subject : sweep) {
        Side& side = sides.emplace_back(start);
        side.name += (start.name.empty() ? "" : " + ") + subject.name;
        side.distinction += subject.distinction;
        side.members.push_back(subject);
      }
    }
  }
  auto place = sides.begin();
  for (const Subject& victim : victims) {
    if (is_command(*victim.stage.type))
      throw InputError(
          "a command can be a neighbour here, but not the victim; for two programs, use --commands");
    place = std::next(sides.insert(place, {victim.name, victim.distinction, {victim}, true}));
  }
  return sides;
}

std::vector<Side> sides_of(const std::vector<std::vector<Subject>>& files) {
  std::vector<Side> sides = sides_of({}, files, false);
  for (Side& side : sides) side.is_victim = !is_command(*side.members.front().stage.type);
  if (std::ranges::none_of(sides, &Side::is_victim))
    throw InputError("a command can be only a neighbour here, so add a workload that is not one");
  return sides;
}

}  // namespace rib::prediction
