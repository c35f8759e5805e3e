#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace rib {

/// "64 B", "1.5 MiB".
std::string format_bytes(double bytes);
/// The unit in which a time is best read, with its length in nanoseconds.
std::pair<double, std::string_view> time_unit(double ns);
/// Three significant digits, from "27.0 ns" to "8.00 h".
std::string format_ns(double ns);
/// At least three significant digits, with no exponent for everyday magnitudes.
std::string format_number(double number);

}  // namespace rib
