#pragma once

#include <functional>
#include <string>

namespace rib::bridge {

using NameFilter = std::function<bool(const std::string&)>;

/// As Google Benchmark's: the regular expression may match anywhere, a leading `-` inverts it, and an empty
/// one or "all" passes every name. A name that is typed as it stands passes too. Throws InputError.
NameFilter parse_filter(const std::string& text);

}  // namespace rib::bridge
