#pragma once

#include <span>
#include <string_view>

#include "stats/flags.hpp"

namespace rib {

/// A row of the table of flags. A name may have several; a result gets the advice of the first that fits it.
struct Flag {
  using Rule = bool (*)(const PointSummary&);

  std::string_view name;
  Topic topic = Topic::point;
  Rule applies = nullptr;  ///< null if something else raises it
  bool (*applies_to_profile)(const ProfileRow&) = nullptr;
  Rule fits = nullptr;     ///< whether this advice is the one for the row; null for always
  Rule matters = nullptr;  ///< whether it could change the row's conclusion; null for always
  std::string_view advice;
};

std::span<const Flag> flag_table();

}  // namespace rib
