// A store keeps a point's key, and seeds that are made of it. Its 64 bits could give a short secret back, so
// it is made of the values as they are shown.

#include <fmt/format.h>

#include "base/hash.hpp"
#include "plan/point.hpp"
#include "plan/secrets.hpp"

namespace rib {

std::uint64_t Point::key() const {
  Hash hash;
  for (const Stage& stage : stages) {
    hash.add(stage.name).add(stage.type->name).add(stage.placement);
    if (stage.batch_ns > 0) hash.add(stage.batch_ns);
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      hash.add(stage.written.contains(i)
                   ? stage.written.at(i)
                   : std::visit([](const auto& value) { return fmt::format("{}", value); },
                                shown_value(stage, i)));
    }
  }
  for (const Arm& arm : protocol ? protocol->arms : std::vector<Arm>()) {
    hash.add(fmt::format("{} {} {} {} {} {}", arm.name, arm.subject, static_cast<int>(arm.before),
                         arm.accompanied, arm.spin_ns, static_cast<int>(arm.levelling.depth)));
  }
  for (const Contrast& contrast : protocol ? protocol->contrasts : std::vector<Contrast>())
    hash.add(contrast.numerator).add(contrast.denominator).add(static_cast<std::uint64_t>(contrast.kind));
  if (protocol && protocol->is_long) hash.add("long");
  if (protocol && protocol->sharing != Sharing::none)
    hash.add(static_cast<std::uint64_t>(protocol->sharing)).add(protocol->batch);
  return hash.value();
}

}  // namespace rib
