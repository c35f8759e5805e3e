#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// A list for a message: of many names, the first few and how many more there are.
std::string some_of(std::span<const std::string> names);
/// Control characters become spaces, so that users' text cannot move a terminal's cursor or end a line.
std::string one_line(std::string_view text);
/// One word for the shell, whatever it holds.
std::string shell_word(std::string_view text);
/// The ten hexadecimal digits of a hash by which a store tells variants apart.
std::string variant_name(std::uint64_t hash);
/// "1 run", "2 runs".
std::string counted(std::size_t count, std::string_view noun);

/// The form in which typed names are compared: trimmed, lower case, with `-` and spaces as `_`.
std::string name_key(std::string_view name);
/// The letters that must be added, removed or replaced to make one of the other.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// "did you mean 'x'?" for a near miss, otherwise the list of `known` names.
std::string suggest(std::string_view typed, std::span<const std::string> known);

}  // namespace rib
