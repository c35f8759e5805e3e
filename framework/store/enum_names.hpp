#pragma once

// The names under which the records' enums are stored. Every file that turns one into JSON must see these:
// the library would otherwise write a number, and the linker would keep just one of the two ways for the
// whole program.

#include <nlohmann/json.hpp>

#include "store/records.hpp"

namespace rib {

// NOLINTBEGIN: the library's macros
NLOHMANN_JSON_SERIALIZE_ENUM(Column::Unit, {{Column::Unit::none, ""},
                                            {Column::Unit::bytes, "bytes"},
                                            {Column::Unit::ns, "ns"},
                                            {Column::Unit::ratio, "ratio"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Part, {{Part::none, ""},
                                    {Part::measured, "measured"},
                                    {Part::interferer, "interferer"},
                                    {Part::baseline, "baseline"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Origin, {{Origin::user, "user"},
                                      {Origin::study, "study"},
                                      {Origin::calibration, "calibration"}})
// NOLINTEND

}  // namespace rib
