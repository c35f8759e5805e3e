#include "study/sensitivity/response.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace rib {

std::string format_amount(const Resource& resource, double amount) {
  return resource.unit == Column::Unit::bytes ? format_bytes(amount)
                                              : fmt::format("{:.0f} {}", amount, resource.parameter);
}

bool Response::complete() const {
  return std::ranges::all_of(rungs, [](const std::vector<Rung>& own) { return own.size() > 1; });
}

}  // namespace rib
