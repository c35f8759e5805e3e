#include "runtime/bridge/name_filter.hpp"

#include <fmt/format.h>

#include <regex>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rib::bridge {

NameFilter parse_filter(const std::string& text) {
  constexpr std::size_t most_letters = 4096;  // the parser recurses
  if (text.empty() || text == "all") return [](const std::string& /*name*/) { return true; };
  if (text.size() > most_letters)
    throw InputError(fmt::format("a filter has at most {} characters", most_letters));
  const bool inverts = text.starts_with('-');
  const std::string pattern = text.substr(inverts ? 1 : 0);
  try {
    // The usual matcher backtracks, which may take for ever.
    return [=, expression = std::regex(pattern, std::regex::ECMAScript | std::regex_constants::__polynomial)](
               const std::string& name) {
      return (name == pattern || std::regex_search(name, expression)) != inverts;
    };
  } catch (const std::regex_error& error) {
    throw InputError(fmt::format("'{}' is not a regular expression ({}); write .* for any text",
                                 one_line(text), error.what()));
  }
}

}  // namespace rib::bridge
